#include "txn/group_sync.h"

#include <condition_variable>
#include <exception>

#include "engine/base/assert.h"
#include "engine/base/mutex.h"

namespace sheaf::txn {
namespace {

constexpr std::int64_t background_interval_ms = 50;

}  // namespace

struct GroupSync::Waiting {
  Mutex mutex;  // The mutex is never held across the sync.
  std::condition_variable sync_ended;
  bool syncing SHEAF_GUARDED_BY(mutex) = false;
};

GroupSync::GroupSync(storage::Store& store, const Snapshots& snapshots)
    : store_(store),
      snapshots_(snapshots),
      durable_(snapshots.latest_time()),
      waiting_(std::make_unique<Waiting>()),
      background_("sheaf sync", background_interval_ms, store.wakefulness(), [this] {
        sync_in_background();
        store_.record_syncs();
      }) {}

GroupSync::~GroupSync() { sync_in_background(); }

// The first to find no sync running starts one, which covers every commit published by then. Those who come during it
// wait, and one of them starts the next. After a failed one, each of them learns the cause by trying.
void GroupSync::wait_for(Timestamp time) {
  if (durable_ >= time) return;
  SHEAF_ASSERT(time <= snapshots_.latest_time());
  Lock lock(waiting_->mutex);
  while (durable_ < time && waiting_->syncing) waiting_->sync_ended.wait(lock);
  if (durable_ >= time) return;
  waiting_->syncing = true;
  lock.unlock();

  const Timestamp covered = snapshots_.latest_time();
  std::exception_ptr failure;
  try {
    store_.sync();
    SHEAF_ASSERT(covered >= durable_);
    durable_ = covered;
  } catch (...) {
    failure = std::current_exception();
  }

  lock.lock();
  waiting_->syncing = false;
  lock.unlock();
  waiting_->sync_ended.notify_all();
  if (failure) std::rethrow_exception(failure);
}

void GroupSync::sync_in_background() noexcept {
  try {
    wait_for(snapshots_.latest_time());
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the store reports it to every later writer.
  }
}

}  // namespace sheaf::txn
