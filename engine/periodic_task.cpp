#include "engine/periodic_task.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace sheaf {

struct PeriodicTask::Thread {
  std::mutex mutex;
  std::condition_variable_any resting;
  std::jthread thread;  // Last, so that it is joined first.
};

PeriodicTask::PeriodicTask(std::int64_t interval_ms, std::function<void()> work) : thread_(std::make_unique<Thread>()) {
  thread_->thread = std::jthread([&self = *thread_, interval_ms, work = std::move(work)](const std::stop_token& stop) {
    const auto stopping = [&] { return stop.stop_requested(); };
    std::unique_lock lock(self.mutex);
    while (!self.resting.wait_for(lock, stop, std::chrono::milliseconds(interval_ms), stopping)) work();
  });
}

PeriodicTask::~PeriodicTask() = default;

}  // namespace sheaf
