#include "txn/snapshots.h"

#include "engine/base/assert.h"
#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "txn/wait.h"

namespace sheaf::txn {
namespace {

// Each snapshot that RocksDB keeps slows its compactions a little.
constexpr std::size_t max_retained = 10'000;

}  // namespace

void Snapshots::publish(SnapshotPtr snapshot) {
  const Lock lock(mutex_);
  SHEAF_ASSERT(snapshot->time >= latest_time_);
  latest_.swap(snapshot);  // The old snapshot is released by the caller, outside the lock.
  latest_time_ = latest_->time;
  update_horizon();
  published_.notify_all();
}

bool Snapshots::wait_for_commit_after(Timestamp time, std::int64_t until_ms, const Interrupt& interrupt) {
  Lock lock(mutex_);
  wait_until(published_, lock, interrupt, [&] { return latest_time_ > time || steady_ms() >= until_ms; });
  return steady_ms() < until_ms;
}

SnapshotPtr Snapshots::latest() const {
  const Lock lock(mutex_);
  return latest_;
}

SnapshotPtr Snapshots::pin_latest() {
  const Lock lock(mutex_);
  pinned_.insert(latest_->time);
  return latest_;
}

void Snapshots::unpin(Timestamp time) {
  const Lock lock(mutex_);
  SHEAF_ASSERT(pinned_.contains(time));
  pinned_.erase(pinned_.find(time));
  update_horizon();
}

void Snapshots::update_horizon() {
  const Timestamp horizon = pinned_.empty() ? latest_->time : *pinned_.begin();
  SHEAF_ASSERT(horizon >= horizon_ && horizon <= latest_->time);
  horizon_ = horizon;
}

void Snapshots::retain(const SnapshotPtr& snapshot, std::int64_t now_ms) {
  const Lock lock(mutex_);
  retained_[snapshot->time] = {.snapshot = snapshot, .since_ms = now_ms};
  if (retained_.size() > max_retained) retained_.erase(retained_.begin());
}

SnapshotPtr Snapshots::at(Timestamp time) const {
  const Lock lock(mutex_);
  if (time == latest_->time) return latest_;
  const auto found = retained_.find(time);
  if (found == retained_.end()) fail(ErrorCode::SnapshotTooOld, "no snapshot is kept for the atClusterTime asked for");
  return found->second.snapshot;
}

void Snapshots::release_retained_before(std::int64_t time_ms) {
  const Lock lock(mutex_);
  std::erase_if(retained_, [&](const auto& entry) { return entry.second.since_ms < time_ms; });
}

}  // namespace sheaf::txn
