#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace sheaf {

// Runs `work` on a Thread of its own, resting `interval_ms` before each run. `work` must not throw.
// The destructor waits for a run that has begun.
class PeriodicTask {
 public:
  PeriodicTask(const char* thread_name, std::int64_t interval_ms, std::function<void()> work);
  ~PeriodicTask();

  void run_soon();  // Cuts the present rest short.
  void stop();      // As the destructor.

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace sheaf
