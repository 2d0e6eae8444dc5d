#include "query/catalog/running_builds.h"

#include "txn/wait.h"

namespace sheaf::query {

RunningBuilds::Entry::Entry(RunningBuilds& builds, Specs specs) : builds_(builds) {
  const std::lock_guard lock(builds_.mutex_);
  position_ = builds_.builds_.insert(builds_.builds_.end(), std::move(specs));
}

RunningBuilds::Entry::~Entry() {
  const std::lock_guard lock(builds_.mutex_);
  builds_.builds_.erase(position_);
  builds_.ended_.notify_all();
}

bool RunningBuilds::overlaps(const Specs& specs) const {
  const std::lock_guard lock(mutex_);
  return overlaps_locked(specs);
}

void RunningBuilds::wait_for_overlapping(const Specs& specs, const Interrupt& interrupt) const {
  std::unique_lock lock(mutex_);
  txn::wait_until(ended_, lock, interrupt, [&] { return !overlaps_locked(specs); });
}

bool RunningBuilds::overlaps_locked(const Specs& specs) const {
  for (const Specs& build : builds_) {
    for (const IndexSpec& running : build) {
      for (const IndexSpec& wanted : specs) {
        if (running.name == wanted.name || running.indexes_the_same_as(wanted)) return true;
      }
    }
  }
  return false;
}

}  // namespace sheaf::query
