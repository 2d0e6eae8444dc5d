#pragma once

#include <atomic>
#include <span>

#include "txn/conflict.h"
#include "txn/engine.h"
#include "txn/scan.h"
#include "txn/session_id.h"

namespace sheaf::txn {

// Reads one snapshot, and writes privately until commit(). Used by one thread at a time; destroying it rolls it back.
// The snapshot is taken at the first read, so locks and claims that come before it can never be outdated by it.
class Transaction {
 public:
  enum class Kind {
    // One read or write outside a transaction. After a Conflict it can run again unnoticed.
    Plain,
    // A transaction that spans several requests of a session.
    MultiStatement,
  };

  // The settings of a multi-statement transaction.
  struct Settings {
    std::uint64_t id = 0;  // Identifies the transaction to those who wait for it.
    bool is_serializable = false;
    std::int64_t queue_timeout_ms =
        0;  // How long to wait in a key's queue while it does not move. 0 turns queueing off.
    SessionId session;
    std::int64_t number = 0;  // The transaction's number within its session.
  };

  // While this object lives, reads are left out of a serializable transaction's validation. It is for reads that decide
  // no result.
  class Unrecorded {
   public:
    explicit Unrecorded(Transaction& transaction) : owner_(transaction), reads_(std::move(transaction.reads_)) {}
    Unrecorded(const Unrecorded&) = delete;
    Unrecorded& operator=(const Unrecorded&) = delete;
    ~Unrecorded() { owner_.reads_ = std::move(reads_); }

   private:
    Transaction& owner_;
    std::unique_ptr<ReadSet> reads_;
  };

  explicit Transaction(Engine& engine, Kind kind = Kind::Plain) : engine_(engine), kind_(kind) {}
  Transaction(Engine& engine, const Settings& settings);
  Transaction(Engine& engine, SnapshotPtr snapshot) : engine_(engine), snapshot_(std::move(snapshot)) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { release(); }

  Engine& engine() const { return engine_; }
  bool is_multi_statement() const { return kind_ == Kind::MultiStatement; }
  const Settings& settings() const { return settings_; }
  std::uint64_t id() const { return settings_.id; }
  bool is_serializable() const { return settings_.is_serializable; }
  bool has_writes() const { return !changes_.empty(); }
  bool has_written(std::string_view key) const { return changes_.writes.contains(key); }
  bool has_racing_writes() const { return !racing_keys_.empty(); }
  std::size_t written_bytes() const { return changes_.bytes; }
  std::uint64_t write_count() const { return write_count_; }  // It rises with every write.
  bool has_ended() const { return ended_; }                   // Any thread may call this.
  const SnapshotPtr& snapshot();

  // The caller that ran the latest statement, and so is expected to end the transaction. Any thread may ask.
  Caller caller() const { return caller_.load(std::memory_order_relaxed); }
  void set_caller(Caller caller) { caller_.store(caller, std::memory_order_relaxed); }

  // Returns null if the key does not exist. get() goes through the key table, so later writes to the key must be
  // tracked.
  SharedBytes get(std::string_view key);
  SharedBytes get_untracked(std::string_view key);
  SharedSlice get_in_bulk(std::string_view key);  // As get(), for one of very many reads: see Engine::read_in_bulk().
  bool contains(std::string_view key);  // As get(), for a key that is about to be written, so nothing is cached.
  Tally get_tally(std::string_view key);
  // `wants` tells a serializable transaction which keys matter, if the caller will skip some.
  Scan scan(storage::KeyRange range, storage::Direction direction = storage::Direction::Forward,
            ReadSet::KeyTest wants = nullptr);
  // Prepares the open scans for a pause of any length, such as a cursor's between two batches: see Iterator::Handle.
  void park_scans() { iterators_.park(); }
  // Keeps what its scans read from now on out of the page cache. That suits a reader who will change it, or not return.
  void stop_caching_scans() { iterators_.offers_pages = false; }

  // Counts as a read of a key, for a caller that knows from memory that it does not exist.
  void depend_on_key(std::string_view key);

  // Counts as a read of the keys under `prefix`, for a caller that knows them from memory.
  void depend_on(const std::string& prefix);

  // A claim lasts until the transaction ends, and by itself changes nothing. Where try_claim() fails, claim() throws
  // Conflict.
  bool try_claim(std::string_view key);
  void claim(std::string_view key);
  void require_unchanged(std::string_view key);

  // Makes the claims and writes from now on part of a job: see KeyTable. A restart undoes this.
  void join(BulkJob job) { changes_.job = job; }

  // None of the writes below can fail halfway, so a caller that claims all its keys first writes all or nothing. A null
  // value erases the key. `replaced_bytes` is the size of the old value, so that the store knows how much it can
  // reclaim.
  void write_claimed(std::string key, SharedBytes value, std::size_t replaced_bytes = 0) {
    write(std::move(key), std::move(value), true, replaced_bytes);
  }
  // Writes a key that is new, or that only the holder of some other claim writes, such as an index entry.
  void write_untracked(std::string key, SharedBytes value, std::size_t replaced_bytes = 0) {
    write(std::move(key), std::move(value), false, replaced_bytes);
  }
  // Writes a key that is claimed only at commit, so of two writers the first to commit wins.
  void write_racing(std::string key, SharedBytes value);
  void add_to_tally(std::string_view key, Tally addition);
  void log_change(SharedBytes entry);  // Adds an entry to the ChangeLog.

  // Marks a write that a release which knows only earlier formats would misread. The commit first raises the store's
  // format.
  void require_format(storage::Format format) { changes_.format = std::max(changes_.format, format); }

  // Erases the keys under the prefix of an id, which nothing will read or write again. A scan may go on showing them.
  void erase_abandoned(const std::string& prefix);

  // `observer` runs inside the commit, before any snapshot shows it. It must be quick and must not throw.
  void on_commit(std::function<void(Timestamp)> observer) { changes_.observers.push_back(std::move(observer)); }

  // Both kinds of lock last until the transaction ends. Only a transaction that holds no lock waits for one, so there
  // is no deadlock: the others get LockTimeout. An exclusive lock comes before any other, and before the first read.
  void lock_shared(const std::string& name, const Interrupt& interrupt);
  void lock_exclusive(std::vector<std::string> names, const Interrupt& interrupt);

  // Commits without waiting for the disk: see GroupSync. If it throws, the transaction has to be rolled back, and
  // nothing was written unless the store is abandoned: see Engine.
  void commit();
  void commit_if_room();  // Commits upkeep that can wait. On a full or read-only disk it rolls back.
  void roll_back();

  // The commit() of a plain transaction in three parts, for BackgroundCommit. The first may throw Conflict, and the
  // second, which lets go of the locks, cannot. After a failure the transaction has to be rolled back.
  void stage_commit();
  void write_staged();
  void end_staged() noexcept;

  // Both start a plain transaction afresh. restart_after() waits for the key of the conflict and claims it before the
  // new snapshot, so that the transaction cannot lose on that key again.
  void restart();
  void restart_after(const Conflict& conflict, const Interrupt& interrupt);

  // Until its first statement ends, a multi-statement transaction has shown its client nothing, so it can still wait
  // for a key and choose its snapshot afterwards. The next three functions are for that time, in this order.
  //
  // Queues for a turn on a key that the transaction expects to write, before it takes its snapshot.
  void await_turn(std::string_view key, std::string_view subject, const Interrupt& interrupt);
  // Does as restart_after(), but returns false if the transaction gives up waiting. It must then be rolled back.
  bool try_restart_after(const Conflict& conflict, const Interrupt& interrupt);
  void end_first_statement();

 private:
  bool await(std::string_view key, std::string_view subject, KeyRequest::Want want, const Interrupt& interrupt);
  void write(std::string key, SharedBytes value, bool tracked, std::size_t replaced_bytes = 0);
  void release_claims();
  void release_locks();
  void release();

  Engine& engine_;
  const Kind kind_ = Kind::Plain;
  const Settings settings_;
  std::int64_t queue_timeout_ms_ = 0;  // Becomes 0 once the first statement has ended.
  int restarts_ = 0;
  SnapshotPtr snapshot_;  // A multi-statement transaction keeps its snapshot pinned.
  WriteSet changes_;
  std::uint64_t write_count_ = 0;
  std::unique_ptr<StagedCommit> staged_;
  Timestamp committed_at_ = 0;
  std::unique_ptr<ReadSet> reads_;  // Null unless the transaction is serializable.
  OpenIterators iterators_;
  std::vector<std::string> claims_;
  std::string turn_;  // The key that the transaction last had a turn on, or empty.
  std::vector<std::string> racing_keys_;
  std::vector<std::string> shared_locks_;
  std::vector<std::string> exclusive_locks_;
  std::atomic<bool> ended_ = false;
  std::atomic<Caller> caller_ = Caller::None;
};

// Runs `work` in a plain transaction and commits it, starting again after each conflict.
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
