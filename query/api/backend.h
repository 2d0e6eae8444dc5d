#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "query/api/access.h"

// All that the public API needs from a store. It is written once above this, for the embedded store and for servers.
namespace sheaf::detail {

struct BackendCommand {
  // Which of the client's defaults apply: those for reading, those for writing, or none.
  enum class Kind { Read, Write, Other };

  const std::string& database;
  Kind kind;
  bson::Builder body = bson::Builder();  // The body is still open, for the backend to add to and finish.
  bool has_time_limit = false;
  bool uses_cursor = false;
  // Identifies the server that holds the cursor. The backend sets it, and later commands hand it back.
  std::uint32_t server = 0;
};

// A session in the store. The Backend outlives it. Only id() may be called while another call is running.
class BackendSession {
 public:
  virtual ~BackendSession() = default;

  virtual const Document& id() const = 0;  // The session's `lsid`.

  // run() and commit() return the reply, which for a failure has `ok: 0`.
  virtual Document run(BackendCommand& command) = 0;
  virtual Document commit() = 0;

  // Commands from begin() to commit() or abort() are a transaction.
  virtual void begin(const TransactionOptions& options) = 0;
  virtual void abort() noexcept = 0;
};

// An embedded store or a remote server, which runs commands. Thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Document run(BackendCommand& command) = 0;  // Does as BackendSession::run(), outside any session.
  virtual std::unique_ptr<BackendSession> start_session() = 0;
  virtual bool cursors_need_sessions() const = 0;
  virtual void close() = 0;  // As Client's.

  // If the store cannot tell a wait for the caller's own thread, after how long to take it for one. Otherwise 0.
  virtual std::int32_t deadlock_timeout_ms() const { return 0; }

  // A way to a document that needs no command, if the backend has one: see query::try_find_by_id().
  virtual std::optional<SharedBytes> try_find_by_id(std::string_view /*database*/, std::string_view /*collection*/,
                                                    bson::DocumentView /*filter*/) {
    return std::nullopt;
  }
};

[[noreturn]] inline void fail_as_closed() { throw Error(ErrorCode::IllegalOperation, "the store has been closed"); }

// The level of the read concern that gives this isolation.
inline const char* level_of(Isolation isolation) {
  return isolation == Isolation::Serializable ? "serializable" : "snapshot";
}

inline constexpr std::string_view transient_label = "TransientTransactionError";
inline constexpr std::string_view unknown_commit_label = "UnknownTransactionCommitResult";

inline const std::string& admin_database() {
  static const std::string* const name = new std::string("admin");  // Never destroyed: a static Client may need it.
  return *name;
}

}  // namespace sheaf::detail
