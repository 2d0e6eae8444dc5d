#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "txn/transaction.h"

namespace sheaf::txn {

// Counts the multi-statement transactions of all sessions, since the store was opened.
struct TransactionCounts {
  std::atomic<std::int64_t> started = 0;
  std::atomic<std::int64_t> committed = 0;
  std::atomic<std::int64_t> aborted = 0;
  std::atomic<std::int64_t> expired = 0;  // Expired transactions count as aborted too.
};

// A client's sequence of transactions and retryable writes, each with a higher number than the last. Only the thread
// that has it checked out of the SessionTable uses it.
//
// Each commit carries a record of what the session did, in the same batch. So whatever survives a crash, the record and
// the data agree, and a request that is sent again is applied once.
class Session {
 public:
  Session(Engine& engine, const SessionId& id, TransactionCounts& counts) : engine_(engine), id_(id), counts_(counts) {}

  // The ids of the sessions that have records in the store.
  static std::vector<SessionId> stored_ids(Engine& engine);
  void recover();  // Restores the transaction number and the outcome of the last commit from the session's record.
  void erase_records(Transaction& transaction) const;

  // Each of the next three throws if `number` cannot be used in that way. A higher number aborts the open transaction.
  void begin_retryable_write(std::int64_t number);
  void begin_transaction(std::int64_t number, Transaction::Settings settings = {}, bool has_read_level = false);
  void continue_transaction(std::int64_t number, bool may_be_committed);

  const SessionId& id() const { return id_; }
  std::int64_t number() const { return number_; }
  // Returns null unless a transaction is open.
  const std::shared_ptr<Transaction>& transaction() const { return transaction_; }
  // Whether the outcome of the last commit is unknown. Only reopening the store decides it.
  bool is_in_doubt() const { return state_ == State::InDoubt; }
  // Whether the transaction asked for a read concern above the default.
  bool has_read_level() const { return has_read_level_; }

  // When the open transaction began, on the steady clock, or INT64_MAX if none is open. Any thread may ask.
  std::int64_t open_since_ms() const { return open_since_ms_; }

  // After a transaction has lost on a key, the next ones queue for it before their snapshot, for as long as each of
  // them writes it. That turns a storm of retries on a key that is read and then written into a line.
  void note_loss(const Conflict& conflict);
  // Queues for that key, if there is one. Call it right after begin_transaction().
  void await_turn(const Interrupt& interrupt);
  // Whether the latest transaction directly follows one that lost a conflict.
  bool is_retrying() const { return lost_number_ >= 0 && lost_number_ + 1 == number_; }

  void commit_transaction();  // A second commit does nothing. If this throws, the transaction is aborted or in doubt.
  void abort_transaction();   // Does nothing unless a transaction is open.

  // What an earlier attempt at the current retryable write recorded for one of its statements, or null.
  const std::string* earlier_outcome(std::uint32_t statement) const;
  // The first statement after `statement` that has an earlier outcome, or SIZE_MAX if there is none.
  std::size_t next_with_outcome(std::uint32_t statement) const;
  // Adds to `transaction` a record that it applies `count` statements. Only the caller interprets the bytes of
  // `outcome`.
  void record_outcome(Transaction& transaction, std::uint32_t first_statement, std::uint32_t count,
                      std::string_view outcome) const;

 private:
  enum class State { RetryableWrite, Open, Committed, Aborted, InDoubt };

  static constexpr std::int64_t never = INT64_MAX;

  struct Outcome {
    std::uint32_t count;
    std::string bytes;
  };

  struct HotKey {
    std::string key;
    std::string subject;
  };

  std::string key_prefix() const;
  void forget_unwritten_hot_key();
  void require_not_older(std::int64_t number) const;
  void advance_to(std::int64_t number, State state);
  void end_transaction(State outcome);

  Engine& engine_;
  const SessionId id_;
  TransactionCounts& counts_;
  std::int64_t number_ = -1;
  State state_ = State::Aborted;
  std::shared_ptr<Transaction> transaction_;  // The transaction is shared with its cursors.
  bool has_read_level_ = false;
  std::optional<HotKey> hot_key_;
  std::int64_t lost_number_ = -1;
  std::atomic<std::int64_t> open_since_ms_ = never;
  // The earlier outcomes, by their first statement. They are loaded only when a write is sent again.
  std::map<std::uint32_t, Outcome> earlier_;
};

}  // namespace sheaf::txn
