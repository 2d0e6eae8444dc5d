#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace sheaf {

// Runs `work` on a thread of its own, resting `interval_ms` before each run. `work` must not throw.
// The destructor waits for a run that has begun.
class PeriodicTask {
 public:
  PeriodicTask(std::int64_t interval_ms, std::function<void()> work);
  ~PeriodicTask();

 private:
  struct Thread;

  std::unique_ptr<Thread> thread_;
};

}  // namespace sheaf
