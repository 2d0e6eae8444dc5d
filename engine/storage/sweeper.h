#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "engine/periodic_task.h"
#include "engine/storage/store.h"

namespace sheaf::storage {

// Compacts a range whose readers keep walking over erased keys, as those of a queue do. RocksDB would get to it only
// after a memtable's worth of writes. Thread-safe.
//
// A sweep starts once readers have lost as much time as the last one took, so neither cost outgrows the other.
class Sweeper {
 public:
  explicit Sweeper(rocksdb::DB& db);
  ~Sweeper();

  // Of the erased keys that this thread's iterators have passed so far.
  static std::uint64_t passed_by_this_thread();
  void note_passed(std::uint64_t count, const KeyRange& range);

 private:
  void sweep_if_due();

  rocksdb::DB& db_;
  std::atomic<bool> is_stopping_ = false;
  std::int64_t last_sweep_ns_ = 0;  // Only the task uses it.
  std::mutex mutex_;                // A leaf. It guards the next three.
  std::uint64_t passed_ = 0;
  std::uint64_t most_passed_ = 0;
  KeyRange worst_;
  PeriodicTask task_;  // Last, so that it stops first.
};

}  // namespace sheaf::storage
