"""The C API, as another language uses it: c_api_test.py LIBRARY"""

import ctypes
import json
import struct
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p

library = ctypes.CDLL(sys.argv.pop(1))
ERROR = POINTER(c_void_p)
for name, result, arguments in [
    ("open", c_void_p, [c_char_p, c_char_p, ERROR]),
    ("close", c_int, [c_void_p, ERROR]),
    ("run_json", c_void_p, [c_void_p, c_void_p, c_char_p, c_char_p, ERROR]),
    ("run_bson", c_void_p, [c_void_p, c_void_p, c_char_p, c_char_p, c_size_t, POINTER(c_size_t), ERROR]),
    ("session_start", c_void_p, [c_void_p, ERROR]),
    ("session_end", None, [c_void_p]),
    ("session_cancel", c_int, [c_void_p, ERROR]),
    ("transaction_begin", c_int, [c_void_p, c_int, ERROR]),
    ("transaction_commit", c_int, [c_void_p, ERROR]),
    ("transaction_abort", None, [c_void_p]),
    ("error_code", c_int, [c_void_p]),
    ("error_details", c_char_p, [c_void_p]),
    ("error_has_label", c_int, [c_void_p, c_char_p]),
    ("error_free", None, [c_void_p]),
    ("free", None, [c_void_p]),
]:
    function = getattr(library, f"sheaf_{name}")
    function.restype, function.argtypes = result, arguments


class Failure(Exception):
    def __init__(self, error):
        self.code, self.details = library.sheaf_error_code(error), json.loads(library.sheaf_error_details(error))
        self.is_transient = library.sheaf_error_has_label(error, b"TransientTransactionError")
        library.sheaf_error_free(error)


def call(name, *arguments):
    error = c_void_p()
    result = getattr(library, f"sheaf_{name}")(*arguments, byref(error))
    if not result:
        raise Failure(error)
    return result


class CApi(unittest.TestCase):
    def setUp(self):
        self.path = self.enterContext(tempfile.TemporaryDirectory()).encode()
        self.store = call("open", self.path, b'{"sync": false}')
        self.addCleanup(lambda: call("close", self.store))
        self.send({"insert": "c", "documents": [{"_id": 1, "n": 0}]})

    def send(self, command, session=None):
        reply = call("run_json", self.store, session, b"test", json.dumps(command).encode())
        text = ctypes.string_at(reply)
        library.sheaf_free(reply)
        return json.loads(text)

    def increment(self, session=None, **options):
        self.send({"update": "c", "updates": [{"q": {"_id": 1}, "u": {"$inc": {"n": 1}}}], **options}, session)

    def count(self):
        return self.send({"find": "c"})["cursor"]["firstBatch"][0]["n"]

    def start_session(self):
        session = call("session_start", self.store)
        self.addCleanup(library.sheaf_session_end, session)
        return session

    def failure_of(self, action, *arguments, **options):
        with self.assertRaises(Failure) as caught:
            action(*arguments, **options)
        return caught.exception

    def test_bson_goes_in_and_comes_out(self):
        command, size = b"\x0f\0\0\0\x10ping\0\1\0\0\0\0", c_size_t()
        reply = call("run_bson", self.store, None, b"admin", command, len(command), byref(size))
        self.assertEqual(ctypes.string_at(reply, 16), struct.pack("<ic3sd", size.value, b"\1", b"ok", 1.0))
        library.sheaf_free(reply)
        self.assertEqual(self.failure_of(call, "run_bson", self.store, None, b"admin", command, 9, None).code, 22)

    def test_bad_input_is_an_error(self):
        self.assertEqual(self.failure_of(call, "run_json", self.store, None, b"test", b"{").code, 9)
        self.assertEqual(self.failure_of(call, "run_json", None, None, None, None).code, 2)
        self.assertEqual(self.failure_of(call, "open", self.path, None).code, 98)
        self.assertEqual(self.failure_of(call, "open", b":memory:", b'{"synk": true}').code, 72)

    def test_a_write_error_says_what_was_written(self):
        failure = self.failure_of(self.send, {"insert": "c", "documents": [{"_id": 2}, {"_id": 1}]})
        self.assertEqual((failure.code, failure.details["reply"]["n"]), (11000, 1))

    def test_a_write_waits_for_a_transaction_that_its_thread_began_for_another_task(self):
        session = self.start_session()
        call("transaction_begin", session, 0)
        self.increment(session)
        self.assertEqual(self.failure_of(self.increment, maxTimeMS=20).code, 50)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(call, "transaction_commit", session).result()
        self.assertEqual(self.count(), 1)

    def test_a_pool_of_threads_loses_no_increment(self):
        def increment_in_transaction(_):
            session = call("session_start", self.store)
            while True:
                try:
                    call("transaction_begin", session, 0)
                    self.send({"find": "c"}, session)
                    self.increment(session)
                    call("transaction_commit", session)
                    return library.sheaf_session_end(session)
                except Failure as failure:
                    self.assertTrue(failure.is_transient)
                    library.sheaf_transaction_abort(session)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(increment_in_transaction, range(200)))
        self.assertEqual(self.count(), 200)

    def test_another_thread_cancels_a_call_that_waits(self):
        holder, waiter = self.start_session(), self.start_session()
        call("transaction_begin", holder, 0)
        self.increment(holder)
        canceller = threading.Thread(target=call, args=["session_cancel", waiter])
        canceller.start()
        self.assertEqual(self.failure_of(self.increment, waiter).code, 11601)
        canceller.join()

    def test_closing_frees_the_directory_while_a_session_remains(self):
        session = self.start_session()
        call("transaction_begin", session, 0)
        self.increment(session)
        call("close", self.store)
        self.store = call("open", self.path, b'{"readOnly": true}')
        self.assertEqual(self.failure_of(call, "transaction_commit", session).code, 20)
        self.assertEqual(self.count(), 0)


unittest.main()
