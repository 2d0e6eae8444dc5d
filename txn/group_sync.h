#pragma once

#include <atomic>
#include <memory>

#include "engine/periodic_task.h"
#include "txn/snapshots.h"

namespace sheaf::txn {

// Makes commits durable, with one sync of the log for all who wait at the same time. Thread-safe.
// A commit that nobody waits for is synced within 100 ms.
class GroupSync {
 public:
  GroupSync(storage::Store& store, const Snapshots& snapshots);
  ~GroupSync();

  // Returns once every commit up to `time`, which is published, is on disk.
  void wait_for(Timestamp time);

  Timestamp durable_time() const { return durable_.load(); }

  // After a failed sync nobody knows what the log holds. From then on this throws, and so does wait_for().
  void check_health() const;

 private:
  struct Waiting;

  void sync_in_background() noexcept;

  storage::Store& store_;
  const Snapshots& snapshots_;
  std::atomic<Timestamp> durable_;
  std::atomic<bool> failed_ = false;
  std::unique_ptr<Waiting> waiting_;
  PeriodicTask background_;  // Last, so that it stops first.
};

}  // namespace sheaf::txn
