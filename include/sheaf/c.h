/* Sheaf for C, and so for any language that can call C. Link with `pkg-config --libs sheaf-c`.
 *
 * - Everything is a MongoDB command, as BSON or as Extended JSON. A cursor is read with the command getMore.
 * - A call that fails returns NULL or 0. If `error` is not NULL, it then sets `*error`, which the caller frees with
 *   sheaf_error_free(). A call that succeeds sets it to NULL. No exception leaves a call.
 * - Any thread may make any call, and a transaction may move between threads. A session's calls run one at a time.
 *   A thread needs 512 KiB of stack.
 * - Strings are UTF-8 and end with a zero byte.
 */
#ifndef SHEAF_C_H
#define SHEAF_C_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sheaf_t sheaf_t;
typedef struct sheaf_session_t sheaf_session_t;
typedef struct sheaf_error_t sheaf_error_t;

/* Opens the store in a directory, and creates it if that is missing. The path ":memory:" gives a new store with no
 * files. `options` is NULL or a JSON object of: sync, readOnly, mustExist and allowAttach (booleans), cacheBytes, and
 * temporaryDirectory. They mean what sheaf::OpenOptions and sheaf::allow_attach do. */
sheaf_t* sheaf_open(const char* path, const char* options, sheaf_error_t** error);

/* Closes the store and frees the handle, also if it fails. Calls that are already running stop with an error. Its
 * sessions then only fail, and must still be ended. NULL is ignored. */
int sheaf_close(sheaf_t* store, sheaf_error_t** error);

/* Runs a command on a database, and returns the reply, which the caller frees with sheaf_free(). `session` may be NULL.
 * A reply with `ok: 0`, a write error or a write concern error is a failure. A reply in JSON is relaxed Extended JSON.
 */
char* sheaf_run_json(sheaf_t* store, sheaf_session_t* session, const char* database, const char* command,
                     sheaf_error_t** error);
uint8_t* sheaf_run_bson(sheaf_t* store, sheaf_session_t* session, const char* database, const uint8_t* command,
                        size_t command_size, size_t* reply_size, sheaf_error_t** error);

sheaf_session_t* sheaf_session_start(sheaf_t* store, sheaf_error_t** error);

/* Aborts its transaction and frees it. No call may be using it. NULL is ignored. */
void sheaf_session_end(sheaf_session_t* session);

/* The session's commands from begin to commit or abort are a transaction. After an error with the label
 * "TransientTransactionError", abort it and run it again. After "UnknownTransactionCommitResult", commit again. */
int sheaf_transaction_begin(sheaf_session_t* session, int is_serializable, sheaf_error_t** error);
int sheaf_transaction_commit(sheaf_session_t* session, sheaf_error_t** error);
void sheaf_transaction_abort(sheaf_session_t* session);

/* Stops the session's running call from another thread. That call and all later ones fail with the code 11601. */
int sheaf_session_cancel(sheaf_session_t* session, sheaf_error_t** error);

/* The strings last as long as the error. The code is MongoDB's. The details are a JSON object: the error's further
 * fields, and for a write error also the whole `reply`, which says what was written. */
int32_t sheaf_error_code(const sheaf_error_t* error);
const char* sheaf_error_message(const sheaf_error_t* error);
const char* sheaf_error_details(const sheaf_error_t* error);
int sheaf_error_has_label(const sheaf_error_t* error, const char* label);

/* Both ignore NULL. */
void sheaf_error_free(sheaf_error_t* error);
void sheaf_free(void* reply);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
