#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <set>

#include "engine/base/interrupt.h"
#include "engine/base/mutex.h"
#include "engine/storage/snapshot.h"
#include "txn/timestamp.h"

namespace sheaf::txn {

// A view of the store that shows exactly the commits up to `time`.
struct Snapshot {
  Timestamp time;
  storage::Snapshot stored;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

// Hands out snapshots. Thread-safe. mutex_ is a leaf, so a reader never waits for a commit in progress.
// Invariants: (1) horizon() never decreases. (2) It is at most the time of the latest and of every pinned snapshot.
class Snapshots {
 public:
  explicit Snapshots(SnapshotPtr initial) { publish(std::move(initial)); }

  void publish(SnapshotPtr snapshot);  // Every earlier commit must be published already.
  SnapshotPtr latest() const;
  Timestamp latest_time() const { return latest_time_.load(); }

  // Waits for a commit later than `time`. Returns false if the steady clock reaches `until_ms` first.
  bool wait_for_commit_after(Timestamp time, std::int64_t until_ms, const Interrupt& interrupt);

  // Pins the latest snapshot, for a transaction that may write and cannot simply run again. It reads and pins under one
  // lock: between two locks the horizon could pass the snapshot, breaking (2).
  SnapshotPtr pin_latest();
  void unpin(Timestamp time);

  // Commits up to this time can conflict with no pinned snapshot, so their timestamps may be forgotten.
  Timestamp horizon() const { return horizon_.load(); }

  // Keeps a snapshot whose time a client has been told, so that it can read there again.
  void retain(const SnapshotPtr& snapshot, std::int64_t now_ms);
  // Returns the snapshot for a time. Throws SnapshotTooOld if it is no longer kept.
  SnapshotPtr at(Timestamp time) const;
  void release_retained_before(std::int64_t time_ms);

 private:
  struct Retained {
    SnapshotPtr snapshot;
    std::int64_t since_ms;
  };

  void update_horizon() SHEAF_REQUIRES(mutex_);

  mutable Mutex mutex_;
  std::condition_variable published_;
  SnapshotPtr latest_ SHEAF_GUARDED_BY(mutex_);
  std::multiset<Timestamp> pinned_ SHEAF_GUARDED_BY(mutex_);
  std::map<Timestamp, Retained> retained_ SHEAF_GUARDED_BY(mutex_);
  std::atomic<Timestamp> latest_time_ = 0;  // Written under mutex_.
  std::atomic<Timestamp> horizon_ = 0;      // Written under mutex_.
};

}  // namespace sheaf::txn
