#include "engine/base/periodic_task.h"

#include <condition_variable>

#include "engine/base/mutex.h"
#include "engine/base/thread.h"

namespace sheaf {

struct PeriodicTask::State {
  // False once it is to stop.
  bool rest(std::int64_t interval_ms) {
    Lock lock(mutex);
    changed.wait_for(lock, std::chrono::milliseconds(interval_ms),
                     [this]() SHEAF_REQUIRES(mutex) { return is_due || is_stopping; });
    is_due = false;
    return !is_stopping;
  }

  Mutex mutex;
  std::condition_variable changed;
  bool is_due SHEAF_GUARDED_BY(mutex) = false;
  bool is_stopping SHEAF_GUARDED_BY(mutex) = false;
  Thread thread;
};

PeriodicTask::PeriodicTask(const char* thread_name, std::int64_t interval_ms, std::function<void()> work)
    : state_(std::make_unique<State>()) {
  state_->thread = Thread(thread_name, [&state = *state_, interval_ms, work = std::move(work)] {
    while (state.rest(interval_ms)) work();
  });
}

PeriodicTask::~PeriodicTask() { stop(); }

void PeriodicTask::run_soon() {
  const Lock lock(state_->mutex);
  state_->is_due = true;
  state_->changed.notify_one();
}

void PeriodicTask::stop() {
  {
    const Lock lock(state_->mutex);
    state_->is_stopping = true;
    state_->changed.notify_one();
  }
  state_->thread.join();
}

}  // namespace sheaf
