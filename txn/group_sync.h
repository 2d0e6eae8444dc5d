#pragma once

#include <atomic>
#include <memory>

#include "engine/base/periodic_task.h"
#include "engine/storage/store.h"
#include "txn/snapshots.h"

namespace sheaf::txn {

// Makes commits durable, with one sync of the log for all who wait at the same time. Thread-safe.
// A commit that nobody waits for is synced within 100 ms.
class GroupSync {
 public:
  GroupSync(storage::Store& store, const Snapshots& snapshots);
  ~GroupSync();

  // Returns once every commit up to `time`, which is published, is on disk. If it throws, those after
  // durable_time() are in doubt: they are visible, and become durable if the store resumes before the process ends.
  void wait_for(Timestamp time);

  Timestamp durable_time() const { return durable_.load(); }

 private:
  struct Waiting;

  void sync_in_background() noexcept;

  storage::Store& store_;
  const Snapshots& snapshots_;
  std::atomic<Timestamp> durable_;
  std::unique_ptr<Waiting> waiting_;
  PeriodicTask background_;  // The task is the last member, so that it stops first.
};

}  // namespace sheaf::txn
