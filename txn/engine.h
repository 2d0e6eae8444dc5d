#pragma once

#include <atomic>
#include <string>

#include "engine/base/memory_pool.h"
#include "engine/base/mutex.h"
#include "txn/change_log.h"
#include "txn/commit_log.h"
#include "txn/group_sync.h"
#include "txn/key_table.h"
#include "txn/lock_table.h"
#include "txn/page_cache.h"
#include "txn/snapshots.h"
#include "txn/write_gate.h"
#include "txn/write_set.h"

namespace sheaf::txn {

struct EngineOptions {
  // Divides `bytes` between the three caches, and sizes the working memory and the memtables in proportion.
  static EngineOptions with_cache(std::size_t bytes);

  storage::Medium medium = storage::Medium::Disk;
  std::string temporary_directory;  // If it is empty, see Engine::temporary_directory().
  std::size_t block_cache_bytes = std::size_t{64} << 20;
  std::size_t key_table_bytes = std::size_t{96} << 20;
  std::size_t page_cache_bytes = std::size_t{96} << 20;
  std::size_t working_memory_bytes = std::size_t{128} << 20;  // For the sorts, groups and joins of all queries.
  std::size_t max_transaction_bytes = std::size_t{1} << 30;
  std::size_t commit_log_bytes = std::size_t{128} << 20;
  storage::Tuning tuning;

  // If given, a very large commit calls this once it has freed its values, before RocksDB makes its own copy.
  void (*release_freed_memory)() = nullptr;
};

// A write set as the store will take it.
struct StagedCommit {
  explicit StagedCommit(std::size_t expected_bytes) : batch(expected_bytes) {}

  storage::Batch batch;
  KeyList keys;
};

// One open store with what its transactions share. Thread-safe. It outlives every Transaction.
//
// A commit takes these steps under commit_mutex_:
//   1. Validate the reads, if they are serializable. Draw the next timestamp, add up the tallies, and give the
//      entries of the change log their keys.
//   2. Write one batch, unsynced. It is now atomic and survives the process, but no snapshot shows it.
//   3. Record its keys in the key table, the page cache and the commit log, and tell its observers.
//   4. Take a RocksDB snapshot, and publish it with the timestamp.
// The committer then releases its claims, and only after that waits for a sync, so that a hot key is never held across
// one. Another may thus build on a commit that is not yet durable. That is safe, because the log keeps their order.
//
// Step 3 precedes step 4, so no snapshot finds an outdated value in a cache. Claims outlast step 4, so whoever
// claims a key next can take a snapshot that shows the commit.
//
// If memory runs out before step 2, nothing has happened. From then on the commit can be neither undone nor completed,
// so the store is abandoned, and the next opening finds the commit whole or not at all.
class Engine {
 public:
  explicit Engine(const std::string& path, const EngineOptions& options = {});

  const EngineOptions& options() const { return options_; }
  bool is_read_only() const { return options_.medium == storage::Medium::ReadOnlyDisk; }

  // Where work spills, as File::temporary() takes it. Unless the options say, that is the store's own directory, for a
  // read-only store the system's temporary one, and for a store in memory none.
  std::string temporary_directory() const;

  storage::Store& store() { return store_; }
  Snapshots& snapshots() { return snapshots_; }
  KeyTable& keys() { return keys_; }
  PageCache& pages() { return pages_; }
  MemoryPool& working_memory() { return working_memory_; }
  MemoryPool& filter_memory() { return filter_memory_; }  // For filters of the keys in unique indexes.
  LockTable& locks() { return locks_; }
  GroupSync& sync() { return sync_; }
  ChangeLog& change_log() { return change_log_; }

  // Stops commits, syncs those that were made, and keeps the files as they are until as many calls of unlock_writes().
  // Each returns how many locks remain, and the second nothing if there was none.
  std::int64_t lock_writes(const Interrupt& interrupt);
  std::optional<std::int64_t> unlock_writes();
  WriteGate& write_gate() {
    return write_gate_;
  }  // A commit waits there with no time limit, so requests pass it first.

  // Returns an id that no commit, before or after any restart, has used or will get again.
  std::uint64_t allocate_id() { return next_id_++; }

  // Moves the next id ahead in a salvaged store, whose record of it may be lost or outdated. Nothing else may be using
  // the store yet.
  void skip_doubtful_ids();

  // Returns a timestamp above all that were drawn before, by commits or by this function.
  Timestamp draw_timestamp();

  // Reads a key through the key table. Returns null if the key does not exist.
  SharedBytes read(const Snapshot& snapshot, std::string_view key);

  // The same for one of very many reads, which go to the page cache first, and copy nothing out of it.
  SharedSlice read_in_bulk(const Snapshot& snapshot, std::string_view key);

  // Pins the latest snapshot for a multi-statement transaction. While a serializable one is pinned, commits are logged.
  SnapshotPtr pin_latest(bool is_serializable);
  void unpin(Timestamp time, bool is_serializable);

  // Commits a write set. The caller holds a claim on each key that another could be writing. If `reads` is given, it is
  // what a serializable transaction has read at its pinned snapshot, and the commit throws Conflict if any of that has
  // changed. Such a transaction thus reads and writes as if at the moment of its commit.
  void commit(WriteSet& changes, const ReadSet* reads, const SnapshotPtr& snapshot);

  // The same in three parts, of which only the second holds up other commits. It touches little of the write set, so
  // it suits another thread. Before it, the caller must announce each tracked write to the key table.
  std::unique_ptr<StagedCommit> stage(WriteSet& changes);
  Timestamp commit_announced(StagedCommit& staged, const WriteSet& changes);
  void record_in_key_table(Timestamp time, const WriteSet& changes) noexcept;

  // Commits keys that no reader can reach until a later commit names them, such as those of an index that is being
  // built. They need no write set, only the batch, and pass by the caches and the commit log.
  void commit_unreachable(StagedCommit& staged);

  // Replaces the latest snapshot with an equal one. A background thread calls this now and then: after the store has
  // mended or reopened itself, the old snapshot would keep old files and garbage until the next commit.
  void renew_snapshot();

  // Counts the commits that this thread has made, or may have. After bad_alloc it tells whether anything was written.
  static std::uint64_t commits_by_this_thread();
  static void count_commits_for_this_thread(std::uint64_t count);  // Those that another has made on its behalf.

  // Whether the latest change to a key is one of the last few commits of this thread.
  bool was_changed_by_this_thread(std::string_view key);

 private:
  // The state of the clock. A commit stores it whenever it has changed, so that neither timestamps nor ids repeat after
  // a restart.
  struct ClockRecord {
    std::uint64_t seconds = 0;
    std::uint64_t next_id = 1;

    bool operator==(const ClockRecord&) const = default;
  };

  using Totals = std::vector<std::pair<std::string_view, SharedBytes>>;  // The new values of tallies.

  ClockRecord load_clock();
  void take_commit_mutex();  // With the write gate open.
  SharedBytes read_stored(const Snapshot& snapshot, std::string_view key, KeyTable::Reads reads);
  std::optional<SharedSlice> read_page(const Snapshot& snapshot, std::string_view key);
  void stage(WriteSet& changes, StagedCommit& staged);
  void stage(std::string_view key, WriteSet::Write& write, storage::Batch& batch);
  Timestamp apply(StagedCommit& staged, const WriteSet& changes, const std::function<void()>& validate,
                  bool is_announced);
  void publish(Timestamp time, const KeyList& keys, const WriteSet& changes, const Totals& totals)
      SHEAF_REQUIRES(commit_mutex_);
  SnapshotPtr take_snapshot(Timestamp time);

  const EngineOptions options_;
  storage::Store store_;
  Mutex write_lock_mutex_;  // Held while writes are being locked or unlocked, and taken before commit_mutex_.
  WriteGate write_gate_;
  Mutex commit_mutex_;
  ClockRecord stored_clock_ SHEAF_GUARDED_BY(commit_mutex_);
  std::atomic<std::uint64_t> next_id_;
  std::atomic<Timestamp> last_drawn_;
  Snapshots snapshots_;
  KeyTable keys_;
  PageCache pages_;
  MemoryPool working_memory_;
  MemoryPool filter_memory_{options_.key_table_bytes / 8};
  CommitLog commit_log_;
  LockTable locks_;
  GroupSync sync_;
  ChangeLog change_log_;
};

}  // namespace sheaf::txn
