#pragma once

#include <atomic>
#include <span>

#include "sheaf/error.h"
#include "txn/engine.h"
#include "txn/scan.h"

namespace sheaf::txn {

// A write met a key that another transaction holds, or that changed after the snapshot.
class Conflict : public Error {
 public:
  explicit Conflict(std::string_view key)
      : Error(ErrorCode::WriteConflict, "another write got to the same data first; run the transaction again"),
        key_(key) {}

  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

// Reads one snapshot, and writes privately until commit(). Used by one thread at a time; destroying it rolls it back.
// The snapshot is taken at the first read, so locks and claims that come before it can never be outdated by it.
class Transaction {
 public:
  enum class Kind {
    // One read or write outside a transaction. After a Conflict it can run again unnoticed.
    Plain,
    // Spans the requests of a session.
    MultiStatement,
  };

  explicit Transaction(Engine& engine, Kind kind = Kind::Plain) : engine_(engine), kind_(kind) {}
  Transaction(Engine& engine, SnapshotPtr snapshot) : engine_(engine), snapshot_(std::move(snapshot)) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { release(); }

  Engine& engine() const { return engine_; }
  bool is_multi_statement() const { return kind_ == Kind::MultiStatement; }
  bool has_writes() const { return !changes_.empty(); }
  bool has_written(std::string_view key) const { return changes_.writes.contains(key); }
  std::size_t written_bytes() const { return changes_.bytes; }
  bool has_ended() const { return ended_; }  // Any thread may ask.
  const SnapshotPtr& snapshot();

  // Who ran its latest statement, and so is expected to end it. Any thread may ask.
  Caller caller() const { return caller_.load(std::memory_order_relaxed); }
  void set_caller(Caller caller) { caller_.store(caller, std::memory_order_relaxed); }

  // Null if the key does not exist. Goes through the key table, so later writes to the key must be tracked.
  SharedBytes get(std::string_view key);
  SharedBytes get_untracked(std::string_view key);
  Tally get_tally(std::string_view key);
  Scan scan(storage::KeyRange range, storage::Direction direction = storage::Direction::Forward);

  // Throws Conflict. A claim lasts until the transaction ends, and by itself changes nothing.
  void claim(std::string_view key);
  void require_unchanged(std::string_view key);

  // None of these can fail halfway, so a caller that claims all its keys first writes all or nothing. Null erases.
  void write_claimed(std::string key, SharedBytes value) { write(std::move(key), std::move(value), true); }
  // For a key that only the holder of some other claim writes, such as an index entry, or one that is new.
  void write_untracked(std::string key, SharedBytes value) { write(std::move(key), std::move(value), false); }
  // Claims the key only at commit, so of two writers the first to commit wins.
  void write_racing(std::string key, SharedBytes value);
  void add_to_tally(std::string_view key, Tally addition);

  // Erases the keys under a prefix from make_key(), which nothing will read or write again: until the commit they may
  // stay visible.
  void erase_abandoned(const std::string& prefix);

  // Runs inside the commit, before any snapshot shows it. It must be quick and must not throw.
  void on_commit(std::function<void(Timestamp)> observer) { changes_.observers.push_back(std::move(observer)); }

  // Both last until the transaction ends. Only a transaction that holds no lock waits for one, so there is no deadlock:
  // the others get LockTimeout. An exclusive lock comes before any other, and before the first read.
  void lock_shared(const std::string& name, const Interrupt& interrupt);
  void lock_exclusive(std::vector<std::string> names, const Interrupt& interrupt);

  // Does not wait for the disk: see GroupSync. If it throws, nothing was written and the transaction is still open.
  void commit();
  void roll_back();

  // Starts a plain transaction afresh. Given a conflict, it waits for that key and claims it before its new snapshot,
  // so that it cannot lose on the key again.
  void restart();
  void restart_after(const Conflict& conflict, const Interrupt& interrupt);

 private:
  void write(std::string key, SharedBytes value, bool tracked);
  void release_claims();
  void release();

  Engine& engine_;
  const Kind kind_ = Kind::Plain;
  SnapshotPtr snapshot_;  // Pinned, in a multi-statement transaction.
  WriteSet changes_;
  std::vector<std::string> claims_;
  std::vector<std::string> racing_keys_;
  std::vector<std::string> shared_locks_;
  std::vector<std::string> exclusive_locks_;
  std::atomic<bool> ended_ = false;
  std::atomic<Caller> caller_ = Caller::None;
};

// Runs `work` in a plain transaction and commits it, again after each conflict.
template <class Work>
void run_plain(Engine& engine, const Interrupt& interrupt, Work work) {
  Transaction transaction(engine);
  for (;;) {
    try {
      work(transaction);
      transaction.commit();
      return;
    } catch (const Conflict& conflict) {
      transaction.restart_after(conflict, interrupt);
    }
  }
}

}  // namespace sheaf::txn
