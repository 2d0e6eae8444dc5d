#pragma once

#include <functional>
#include <memory>

#include "engine/base/pause_point.h"

namespace sheaf::test {

// Runs `work` on a thread of its own, which stops the first time that it reaches `point`.
class PausedThread {
 public:
  // Returns once the thread has stopped there. Throws if the work ends first.
  PausedThread(PausePoint point, std::function<void()> work);
  ~PausedThread();

  // Lets the thread go on, joins it, and rethrows what it threw.
  void finish();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace sheaf::test
