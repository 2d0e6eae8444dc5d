#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <vector>

#include "engine/base/interrupt.h"
#include "query/catalog/index_spec.h"

namespace sheaf::query {

// The indexes that are being built on one collection, so that a second request for one of them can wait instead of
// building it again. Thread-safe.
class RunningBuilds {
 public:
  using Specs = std::vector<IndexSpec>;

  // Lists a build for as long as it lives, which is less long than the RunningBuilds.
  class Entry {
   public:
    Entry(RunningBuilds& builds, Specs specs);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    RunningBuilds& builds_;
    std::list<Specs>::iterator position_;
  };

  // Whether an index that is being built has the name or the entries of one of these.
  bool overlaps(const Specs& specs) const;
  // Waits until none has, or throws what `interrupt` does.
  void wait_for_overlapping(const Specs& specs, const Interrupt& interrupt) const;

 private:
  bool overlaps_locked(const Specs& specs) const;

  mutable std::mutex mutex_;  // A leaf.
  mutable std::condition_variable ended_;
  std::list<Specs> builds_;  // Guarded by mutex_.
};

}  // namespace sheaf::query
