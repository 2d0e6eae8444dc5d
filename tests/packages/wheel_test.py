"""The wheel, installed in this Python. `run` starts this."""

import gc
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pymongo
import pytest
import sheaf_db


def is_served(folder):
    return (folder / ".sheaf.sock").exists()


def insert_and_count(uri):
    with pymongo.MongoClient(uri, serverSelectionTimeoutMS=5000) as client:
        client.test.c.insert_one({})
        return client.test.c.count_documents({})


@pytest.mark.parametrize("_round", range(2))
def test_the_fixture_gives_an_empty_store(sheaf_uri, _round):
    assert insert_and_count(sheaf_uri) == 1


def test_transactions_and_change_streams_in_a_folder_with_an_awkward_path(tmp_path):
    folder = tmp_path / "My Data é" / ("x" * 120)
    with sheaf_db.open(folder, database="shop") as store, pymongo.MongoClient(store.uri) as client:
        teas = client.get_default_database().teas
        with teas.watch() as stream, client.start_session() as session:
            session.with_transaction(lambda _: teas.insert_one({}, session=session))
            assert next(stream)["ns"] == {"db": "shop", "coll": "teas"}
    assert not is_served(folder)


def test_openers_share_a_server_until_the_last_closes(tmp_path):
    with ThreadPoolExecutor(6) as pool:
        stores = list(pool.map(sheaf_db.open, [tmp_path] * 6))
    for count, store in enumerate(stores, 1):
        assert insert_and_count(store.uri) == count
        store.close()
    assert not is_served(tmp_path)


def test_a_store_outlives_its_object_and_the_close_of_a_fork(tmp_path):
    uri = sheaf_db.open(in_memory=True).uri
    gc.collect()
    assert insert_and_count(uri) == 1
    with sheaf_db.open(tmp_path) as store:
        if (child := os.fork()) == 0:
            store.close()
            os._exit(0)
        os.waitpid(child, 0)
        assert insert_and_count(store.uri) == 1


def test_a_failure_has_its_reason(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(sheaf_db.Error, match="not a Sheaf data directory"):
        sheaf_db.open(tmp_path)
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(sheaf_db.Error, match="runs on Linux, on x86_64 and aarch64"):
        sheaf_db.open(in_memory=True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_module_serves_a_folder_until_it_is_stopped(tmp_path, stop):
    with subprocess.Popen([sys.executable, "-m", "sheaf_db", tmp_path], stdout=subprocess.PIPE, text=True) as process:
        assert insert_and_count(process.stdout.readline().strip()) == 1
        process.send_signal(stop)
    assert process.returncode == (0 if stop == signal.SIGINT else -stop)
    while is_served(tmp_path):
        time.sleep(0.005)


def test_the_example_of_the_readme_runs(tmp_path):
    ran = subprocess.run([sys.executable, os.path.abspath("readme.py")], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("1 claim\n", "")
