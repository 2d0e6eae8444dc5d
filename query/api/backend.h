#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "query/api/access.h"

// All that the public API needs from a store. It is written once above this, for the embedded store and for servers.
namespace sheaf::detail {

struct Command {
  // Which of the client's defaults apply: those for reading, those for writing, or none.
  enum class Kind { Read, Write, Other };

  const std::string& database;
  Kind kind;
  bson::Builder body = bson::Builder();  // Still open, for the backend to add to and finish.
  bool has_time_limit = false;
  bool uses_cursor = false;
  std::uint32_t server = 0;  // The backend's name for where the cursor lives: it sets this, and is given it back.
};

// A session of the store's. The Backend outlives it. Only id() may be called while another call is running.
class BackendSession {
 public:
  virtual ~BackendSession() = default;

  virtual const Document& id() const = 0;  // Its `lsid`.

  // Each returns the reply, which for a failure has `ok: 0`.
  virtual Document run(Command& command) = 0;
  virtual Document commit() = 0;

  // Commands from begin() to commit() or abort() are a transaction.
  virtual void begin(const TransactionOptions& options) = 0;
  virtual void abort() noexcept = 0;
};

// Thread-safe.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual Document run(Command& command) = 0;  // As BackendSession's, outside any.
  virtual std::unique_ptr<BackendSession> start_session() = 0;
  virtual bool cursors_need_sessions() const = 0;
};

// The level of its read concern.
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
