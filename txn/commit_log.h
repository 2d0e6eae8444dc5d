#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <set>

#include "engine/base/mutex.h"
#include "txn/key_list.h"
#include "txn/snapshots.h"

namespace sheaf::txn {

class ReadSet;

// The keys of the commits since the snapshot of the oldest open serializable transaction, for those to validate their
// reads against. With none open it is empty and costs nothing. Thread-safe. mutex_ is a leaf.
//
// Invariant: for each open snapshot it holds every later commit, unless the budget or a lack of memory has forced one
// out.
class CommitLog {
 public:
  explicit CommitLog(std::size_t budget_bytes) : budget_bytes_(budget_bytes) {}

  // The caller of open() and append() holds the commit mutex, so no commit falls between a snapshot and its open().
  void open(Timestamp snapshot);
  void append(Timestamp time, const KeyList& keys) noexcept;

  void close(Timestamp snapshot);

  // Throws Conflict if a commit after `checked` wrote something that was read at `snapshot`. Otherwise returns the time
  // up to which it has now checked.
  Timestamp validate(const ReadSet& reads, const SnapshotPtr& snapshot, Timestamp checked) const;

 private:
  struct Commit {
    Timestamp time;
    KeyList keys;
  };

  void drop_oldest() SHEAF_REQUIRES(mutex_);

  const std::size_t budget_bytes_;
  std::atomic<bool> is_needed_ = false;  // Whether open_ holds any snapshot.
  mutable Mutex mutex_;
  std::multiset<Timestamp> open_ SHEAF_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<const Commit>> commits_ SHEAF_GUARDED_BY(mutex_);
  std::size_t bytes_ SHEAF_GUARDED_BY(mutex_) = 0;
  Timestamp dropped_until_ SHEAF_GUARDED_BY(mutex_) = 0;
};

}  // namespace sheaf::txn
