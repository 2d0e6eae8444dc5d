#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "query/api/backend.h"

namespace sheaf::detail {

// A session and its latest transaction, shared by the handles and cursors that use it. Thread-safe: mutex_ is held
// through each command. A transaction is known by its serial, so that the handle of one cannot reach the next.
class SessionState {
 public:
  explicit SessionState(std::shared_ptr<Backend> backend);

  const Backend& backend() const { return *backend_; }

  // Runs a command in the transaction with this serial. Given 0, it runs in the open one if there is one, and sets
  // `serial`.
  Document run(BackendCommand& command, std::uint64_t& serial);
  // Runs a command of a cursor, which stays inside or outside a transaction as it began.
  Document run_exactly(BackendCommand& command, std::uint64_t serial);

  std::uint64_t begin(const TransactionOptions& options);
  void commit(std::uint64_t serial);
  void abort(std::uint64_t serial) noexcept;
  bool was_ended_by_caller(std::uint64_t serial);

  void cancel();

 private:
  enum class State {
    Ended,  // There is no transaction, or its owner has ended it.
    Open,
    Failed,   // An error aborted the transaction, and its owner may not have noticed.
    InDoubt,  // The commit was sent, and its outcome is unknown.
  };

  Document run_locked(BackendCommand& command, bool in_transaction);
  void check_not_cancelled() const;
  void require_open(std::uint64_t serial) const;
  void abort_locked() noexcept;
  void fail_transaction(const Error& cause);

  const std::shared_ptr<Backend> backend_;
  const std::unique_ptr<BackendSession> session_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;  // Guards the members below, and the calls to session_.
  State state_ = State::Ended;
  std::uint64_t serial_ = 0;
  std::optional<Error> failure_;  // What later calls in a failed transaction throw.
};

// The error that `fields`, a reply or one of its write errors, describes. The labels are the reply's.
Error error_in(bson::DocumentView fields, const Document& reply);

// Throws if the reply has `ok: 0`.
void check_ok(const Document& reply);

// Throws the reply's first write error, or else its write concern error, if it has one.
void check_written(const Document& reply);

// Sleeps for a random time, up to a bound that doubles with each attempt from `first_us` to `longest_us`.
void back_off(int attempt, std::int64_t first_us, std::int64_t longest_us);

}  // namespace sheaf::detail
