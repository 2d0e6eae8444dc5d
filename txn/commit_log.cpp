#include "txn/commit_log.h"

#include <algorithm>

#include "engine/base/assert.h"
#include "txn/conflict.h"
#include "txn/read_set.h"

namespace sheaf::txn {
namespace {

constexpr std::size_t commit_overhead = 96;

}  // namespace

void CommitLog::open(Timestamp snapshot) {
  const Lock lock(mutex_);
  open_.insert(snapshot);
  is_needed_ = true;
}

void CommitLog::close(Timestamp snapshot) {
  const Lock lock(mutex_);
  SHEAF_ASSERT(open_.contains(snapshot));
  open_.erase(open_.find(snapshot));
  is_needed_ = !open_.empty();
  while (!commits_.empty() && (open_.empty() || commits_.front()->time <= *open_.begin())) drop_oldest();
}

// Erased prefixes need no entry: their commit also changes a definition, which whoever read under them has read.
void CommitLog::append(Timestamp time, const KeyList& keys) noexcept try {
  if (!is_needed_) return;
  Commit commit{.time = time, .keys = keys};

  const Lock lock(mutex_);
  if (open_.empty()) return;
  SHEAF_ASSERT(commits_.empty() || commits_.back()->time < time);
  commits_.push_back(std::make_shared<const Commit>(std::move(commit)));
  bytes_ += commits_.back()->keys.memory_used() + commit_overhead;
  while (bytes_ > budget_bytes_) drop_oldest();
} catch (const std::bad_alloc&) {
  const Lock lock(mutex_);
  while (!commits_.empty()) drop_oldest();
  dropped_until_ = time;
}

void CommitLog::drop_oldest() {
  dropped_until_ = commits_.front()->time;
  bytes_ -= commits_.front()->keys.memory_used() + commit_overhead;
  commits_.pop_front();
}

Timestamp CommitLog::validate(const ReadSet& reads, const SnapshotPtr& snapshot, Timestamp checked) const {
  std::vector<std::shared_ptr<const Commit>> later;
  {
    const Lock lock(mutex_);
    if (checked < dropped_until_) throw Conflict(Conflict::Cause::LogOverrun, {}, snapshot);
    later.assign(std::ranges::upper_bound(commits_, checked, {}, &Commit::time), commits_.end());
  }
  for (const auto& commit : later) {
    for (const std::string_view key : commit->keys) {
      if (reads.contains(key)) throw Conflict(Conflict::Cause::Read, key, snapshot);
    }
    checked = commit->time;
  }
  return checked;
}

}  // namespace sheaf::txn
