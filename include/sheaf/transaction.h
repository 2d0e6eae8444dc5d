#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

namespace sheaf {

namespace detail {
struct Access;
class SessionState;
}  // namespace detail

enum class Isolation {
  Default,   ///< Snapshot, unless the store was opened or started as serializable.
  Snapshot,  ///< MongoDB's: only two writes to one document or unique key conflict.
  /// The commit also fails with WriteConflict if anything that the transaction read has changed. MongoDB refuses it.
  Serializable,
};

struct TransactionOptions {
  /// How long with_transaction goes on trying. After that it throws the last attempt's error.
  std::int64_t retry_for_ms = 120'000;
  Isolation isolation = Isolation::Default;
};

/// Reads one snapshot, and writes all or nothing. It aborts when it is destroyed, unless it has committed. A call takes
/// part in it only if it is given the transaction as its first argument. For one thread at a time.
///
/// Any error from the store aborts it, even one that the caller catches, and its later calls throw NoSuchTransaction.
class Transaction {
 public:
  Transaction(Transaction&& other) noexcept = default;
  Transaction& operator=(Transaction&& other) noexcept;
  ~Transaction() { abort(); }

  /// After an error labelled "UnknownTransactionCommitResult", call it again to learn the outcome.
  void commit();
  /// Does nothing unless the transaction is open.
  void abort() noexcept;

 private:
  friend class Scope;
  friend class Session;

  Transaction(std::shared_ptr<detail::SessionState> session, std::uint64_t serial)
      : session_(std::move(session)), serial_(serial) {}

  std::shared_ptr<detail::SessionState> session_;
  std::uint64_t serial_;
};

/// A sequence of calls that another thread can cancel, with at most one open transaction. While that is open, the calls
/// that are given the session take part in it. Copies are the same session. Its calls run one at a time.
class Session {
 public:
  /// Throws IllegalOperation if one is open already.
  [[nodiscard]] Transaction begin_transaction(const TransactionOptions& options = {}) const;

  /// Calls `work(Transaction&)`, commits, and returns what `work` did. After a conflict or another transient error it
  /// starts again, so `work` must have no effect outside the transaction. Any other exception aborts and comes through.
  /// Throws WouldDeadlock if it conflicts with its own thread, as a nested call on the same document does.
  template <class Work>
  auto with_transaction(Work&& work, const TransactionOptions& options = {}) const {
    using Result = std::decay_t<std::invoke_result_t<Work&, Transaction&>>;
    if constexpr (std::is_void_v<Result>) {
      retry([&](Transaction& transaction) { work(transaction); }, options);
    } else {
      std::optional<Result> result;
      retry([&](Transaction& transaction) { result.emplace(work(transaction)); }, options);
      return *std::move(result);
    }
  }

  /// Ends the session for good: its running call and all later ones throw Interrupted, and its transaction aborts.
  /// Returns once nothing is running in it. A call that was about to finish may still succeed. Any thread may call it,
  /// but not a signal handler.
  void cancel() const;

 private:
  friend class Client;
  friend class Scope;

  explicit Session(std::shared_ptr<detail::SessionState> state) : state_(std::move(state)) {}
  void retry(const std::function<void(Transaction&)>& work, const TransactionOptions& options) const;

  std::shared_ptr<detail::SessionState> state_;
};

/// The optional first argument of every call on the store: a transaction or a session. It only refers to them, so use
/// it as a parameter and do not keep it.
class Scope {
 public:
  Scope(Transaction& transaction) : session_(&transaction.session_), serial_(transaction.serial_) {}
  Scope(const Session& session) : session_(&session.state_) {}

  /// As if the argument were left out.
  static Scope none() { return Scope(nullptr); }

 private:
  friend struct detail::Access;

  explicit Scope(std::nullptr_t) {}

  const std::shared_ptr<detail::SessionState>* session_ = nullptr;
  std::uint64_t serial_ = 0;
};

}  // namespace sheaf
