#pragma once

#include <cstdint>
#include <optional>

#include "engine/base/mutex.h"
#include "engine/storage/key_range.h"

namespace sheaf::storage {

// Finds a range whose readers keep walking over erased keys, as those of a queue do, for the Reclaimer to compact.
// RocksDB would get to it only after a memtable's worth of writes. Thread-safe.
//
// A sweep is due once readers have lost as much time as the last one took, so neither cost outgrows the other.
class Sweeper {
 public:
  // Of the erased keys that this thread's iterators have passed so far.
  static std::uint64_t passed_by_this_thread();
  void note_passed(std::uint64_t count, const KeyRange& range);

  std::optional<KeyRange> due_range();
  void note_swept(std::int64_t duration_ns);

 private:
  Mutex mutex_;  // A leaf.
  std::int64_t last_sweep_ns_ SHEAF_GUARDED_BY(mutex_) = 0;
  std::uint64_t passed_ SHEAF_GUARDED_BY(mutex_) = 0;
  std::uint64_t most_passed_ SHEAF_GUARDED_BY(mutex_) = 0;
  KeyRange worst_ SHEAF_GUARDED_BY(mutex_);
};

}  // namespace sheaf::storage
