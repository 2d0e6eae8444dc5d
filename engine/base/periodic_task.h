#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "engine/base/wakefulness.h"

namespace sheaf {

// Runs `work` on a Thread of its own, resting `interval_ms` before each run. While its store is idle, a long sleep
// comes before that rest. `work` must not throw. The destructor waits for a run that has begun.
class PeriodicTask {
 public:
  // `longest_sleep_ms`, if given, is for a task with a deadline that may come sooner than the usual sleep ends.
  PeriodicTask(const char* thread_name, std::int64_t interval_ms, Wakefulness& wakefulness, std::function<void()> work,
               std::function<std::int64_t()> longest_sleep_ms = nullptr);
  ~PeriodicTask();

  void run_soon();   // Cuts the present sleep and rest short.
  void end_sleep();  // Cuts only the sleep short.
  void stop();       // As the destructor.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sheaf
