#include "engine/base/wakefulness.h"

#include "engine/base/clock.h"
#include "engine/base/periodic_task.h"

namespace sheaf {

bool Wakefulness::is_awake() {
  const Lock lock(mutex_);
  const std::int64_t now_ms = steady_ms();
  if (has_activity_.exchange(false)) awake_until_ms_ = now_ms + linger_ms;
  return now_ms < awake_until_ms_;
}

// Before `awake_until_ms_` no task can have gone to sleep.
void Wakefulness::wake() noexcept {
  const Lock lock(mutex_);
  if (has_activity_.exchange(true) || steady_ms() < awake_until_ms_) return;
  for (PeriodicTask* task : tasks_) task->end_sleep();
}

}  // namespace sheaf
