#include "engine/base/periodic_task.h"

#include <condition_variable>

#include "engine/base/mutex.h"
#include "engine/base/thread.h"

namespace sheaf {

struct PeriodicTask::State {
  explicit State(Wakefulness& wakefulness) : wakefulness(wakefulness) {}

  // Returns false once the task is to stop.
  bool rest(std::int64_t sleep_ms, std::int64_t interval_ms) {
    using std::chrono::milliseconds;
    Lock lock(mutex);
    const auto must_run = [this]() SHEAF_REQUIRES(mutex) { return is_due || is_stopping; };
    if (sleep_ms > 0)
      changed.wait_for(lock, milliseconds(sleep_ms), [&]() SHEAF_REQUIRES(mutex) { return is_woken || must_run(); });
    changed.wait_for(lock, milliseconds(interval_ms), must_run);
    is_due = is_woken = false;
    return !is_stopping;
  }

  Wakefulness& wakefulness;
  Mutex mutex;
  std::condition_variable changed;
  bool is_due SHEAF_GUARDED_BY(mutex) = false;
  bool is_woken SHEAF_GUARDED_BY(mutex) = false;
  bool is_stopping SHEAF_GUARDED_BY(mutex) = false;
  Thread thread;
};

PeriodicTask::PeriodicTask(const char* thread_name, std::int64_t interval_ms, Wakefulness& wakefulness,
                           std::function<void()> work, std::function<std::int64_t()> longest_sleep_ms)
    : state_(std::make_unique<State>(wakefulness)) {
  const auto sleep_ms = [&wakefulness, limit = std::move(longest_sleep_ms)]() -> std::int64_t {
    if (wakefulness.is_awake()) return 0;
    return std::min(limit ? limit() : INT64_MAX, Wakefulness::longest_sleep_ms);
  };
  // Nothing may throw once the thread has started.
  const Lock lock(wakefulness.mutex_);
  wakefulness.tasks_.reserve(wakefulness.tasks_.size() + 1);
  state_->thread = Thread(thread_name, [&state = *state_, interval_ms, sleep_ms, work = std::move(work)] {
    while (state.rest(sleep_ms(), interval_ms)) work();
  });
  wakefulness.tasks_.push_back(this);
}

PeriodicTask::~PeriodicTask() { stop(); }

void PeriodicTask::run_soon() {
  const Lock lock(state_->mutex);
  state_->is_due = true;
  state_->changed.notify_one();
}

void PeriodicTask::end_sleep() {
  const Lock lock(state_->mutex);
  state_->is_woken = true;
  state_->changed.notify_one();
}

void PeriodicTask::stop() {
  {
    Wakefulness& wakefulness = state_->wakefulness;
    const Lock lock(wakefulness.mutex_);
    std::erase(wakefulness.tasks_, this);
  }
  {
    const Lock lock(state_->mutex);
    state_->is_stopping = true;
    state_->changed.notify_one();
  }
  state_->thread.join();
}

}  // namespace sheaf
