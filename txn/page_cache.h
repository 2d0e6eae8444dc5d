#pragma once

#include <list>
#include <map>
#include <optional>
#include <span>

#include "engine/base/mutex.h"
#include "engine/storage/iterator.h"
#include "txn/key_list.h"
#include "txn/ordered_key.h"
#include "txn/page.h"
#include "txn/timestamp.h"

namespace sheaf::txn {

// Keeps what scans have read of documents and index entries, as pages. A step through a page costs a tenth of a step
// through RocksDB, which merges its memtables and levels anew for every reader. Thread-safe, and its mutex is a leaf.
//
// The keys are divided into stretches, each of which reaches up to the next. A stretch is either a gap or tracked. A
// tracked one is as long as a page, may hold that page, and has a place in the order of eviction.
//
// Invariants:
// (1) No commit to a key of KeySpace::Data is later than the `changed_at` of the key's stretch.
// (2) A stretch's page holds exactly the keys and values that the stretch has in every snapshot from `changed_at` on.
// (3) No two gaps are neighbours, so the budget bounds the number of gaps too.
//
// A page from a snapshot before `changed_at` is refused, but its stretch is tracked all the same. From then on commits
// elsewhere leave that stretch alone, so a collection that is written all the time is cached by its second scan.
class PageCache {
 public:
  // One scan's position in the cache.
  struct Visit {
    PagePtr page;             // Null unless the stretch has a page that the scan's snapshot may read.
    std::string edge;         // Where the stretch ends, in the direction of the scan.
    bool wants_page = false;  // Whether it is worth offering what the scan reads here.
    std::uint64_t began = 0;  // When the scan first asked, by the cache's own clock.
  };

  explicit PageCache(std::size_t budget_bytes);

  static bool covers(const storage::KeyRange& range);  // Whether all keys of the range are of the kind that it keeps.

  // Moves `visit` to the stretch that a scan from `boundary` enters, as in storage::Iterator::seek().
  void visit(std::string_view boundary, storage::Direction direction, Timestamp snapshot, Visit& visit);

  // Returns the page that would hold `key`, or null.
  PagePtr find(std::string_view key, Timestamp snapshot);

  // Offers all that `range` holds at `snapshot`. If this throws, nothing has changed.
  void offer(const storage::KeyRange& range, Timestamp snapshot, PagePtr page);

  // Drops the pages that a commit outdates. The commit calls this before it is published. Its keys of data ascend.
  void record(Timestamp committed, const KeyList& keys, std::span<const std::string> erased_prefixes);

  std::size_t memory_used() const;

 private:
  struct Stretch;
  using Stretches = std::map<OrderedKey, Stretch, std::less<>>;  // By their lower bounds.
  using Queue = std::list<Stretches::iterator>;

  struct Stretch {
    Timestamp changed_at = 0;
    PagePtr page;
    std::optional<Queue::iterator> place;  // A gap has none.
    std::uint64_t used_at = 0;
  };

  Stretches::iterator stretch_of(std::string_view key) SHEAF_REQUIRES(mutex_);
  PagePtr use(Stretch& stretch, Timestamp snapshot) SHEAF_REQUIRES(mutex_);
  void drop_page(Stretch& stretch) SHEAF_REQUIRES(mutex_);
  void make_gap(Stretches::iterator stretch) SHEAF_REQUIRES(mutex_);
  void join_to_previous_gap(Stretches::iterator stretch) SHEAF_REQUIRES(mutex_);
  void evict() SHEAF_REQUIRES(mutex_);

  const std::size_t budget_;
  mutable Mutex mutex_;
  Stretches stretches_ SHEAF_GUARDED_BY(mutex_);  // The last one only marks the end of the one before it.
  Queue queue_ SHEAF_GUARDED_BY(mutex_);          // The tracked stretches, from the least recently used.
  std::size_t used_ SHEAF_GUARDED_BY(mutex_) = 0;
  std::uint64_t clock_ SHEAF_GUARDED_BY(mutex_) = 0;
};

}  // namespace sheaf::txn
