#pragma once

#include <atomic>
#include <map>
#include <span>
#include <vector>

#include "engine/base/mutex.h"
#include "engine/storage/batch.h"
#include "engine/storage/key_range.h"

namespace sheaf::storage {

// Where a store's garbage lies, and about how much there is. RocksDB knows only how many keys were erased, not how
// large their values were, and compacts only when writes push it to. The counts err upward, since they do not fall when
// such a compaction happens. Thread-safe.
//
// No compaction can remove what a snapshot still shows. So garbage is counted as recent, then sealed with RocksDB's
// sequence number of that moment, and is ripe once every older snapshot has gone.
class GarbageLedger {
 public:
  using Key = std::pair<std::string, Garbage::Cause>;  // The group comes first, so that piles are in key order.

  struct Pile {
    KeyRange range;
    std::int64_t bytes = 0;
    std::int64_t changed_ms = 0;  // On the steady clock.
  };

  using Piles = std::map<Key, Pile>;

  // For a batch that has been written. If memory runs out, its garbage goes uncounted.
  void add(std::span<const Garbage> garbage) noexcept;

  // Brings into `ripe` what has become so. Only one thread may call it.
  void ripen(std::uint64_t latest_sequence, std::uint64_t oldest_snapshot, Piles& ripe);

  // Copies the sealed garbage into `ripe`, unless that has been done. An older snapshot shows only what was made
  // needless after it began, which may be very little of it. Only the thread that calls ripen() may call it.
  void offer_sealed(Piles& ripe);

  std::int64_t last_added_ms() const { return last_added_ms_; }  // On the steady clock.

 private:
  Mutex mutex_;  // A leaf.
  Piles recent_ SHEAF_GUARDED_BY(mutex_);
  Piles sealed_;
  std::uint64_t sealed_at_ = 0;
  bool has_offered_sealed_ = false;
  std::atomic<std::int64_t> last_added_ms_ = INT64_MIN;
};

}  // namespace sheaf::storage
