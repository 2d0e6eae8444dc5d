#include "txn/group_sync.h"

#include <condition_variable>

#include "engine/fail.h"

namespace sheaf::txn {
namespace {

constexpr std::int64_t background_interval_ms = 50;

}  // namespace

struct GroupSync::Waiting {
  std::mutex mutex;  // Never held across the sync.
  std::condition_variable sync_ended;
  bool syncing = false;
  std::string failure;  // Written once, before failed_ is set.
};

GroupSync::GroupSync(storage::Store& store, const Snapshots& snapshots)
    : store_(store),
      snapshots_(snapshots),
      durable_(snapshots.latest_time()),
      waiting_(std::make_unique<Waiting>()),
      background_(background_interval_ms, [this] { sync_in_background(); }) {}

GroupSync::~GroupSync() { sync_in_background(); }

// The first to find no sync running starts one, which covers every commit published by then. Those who come during it
// wait, and one of them starts the next.
void GroupSync::wait_for(Timestamp time) {
  if (durable_ >= time) return;
  std::unique_lock lock(waiting_->mutex);
  waiting_->sync_ended.wait(lock, [&] { return durable_ >= time || !waiting_->syncing; });
  if (durable_ >= time) return;
  check_health();
  waiting_->syncing = true;
  lock.unlock();

  const Timestamp covered = snapshots_.latest_time();
  try {
    store_.sync();
    durable_ = covered;
  } catch (const Error& error) {
    waiting_->failure = error.what();
    failed_ = true;
  }

  lock.lock();
  waiting_->syncing = false;
  lock.unlock();
  waiting_->sync_ended.notify_all();
  check_health();
}

void GroupSync::check_health() const {
  if (failed_) fail(ErrorCode::FileStreamFailed, "{}; writes are refused until it is opened again", waiting_->failure);
}

void GroupSync::sync_in_background() noexcept {
  try {
    wait_for(snapshots_.latest_time());
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): check_health() reports it to every later writer.
  }
}

}  // namespace sheaf::txn
