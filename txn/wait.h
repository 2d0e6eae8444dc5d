#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/base/interrupt.h"

namespace sheaf::txn {

// Repeats `attempt` to get something that another thread holds for less time than it takes to sleep and be woken. It
// yields rather than spins, since the holder may be waiting for this very core. Returns false if the caller had better
// sleep after all.
template <class Attempt>
bool try_between_yields(Attempt attempt) {
  constexpr int max_attempts = 20;
  for (int attempts = 0; attempts < max_attempts; ++attempts) {
    if (attempt()) return true;
    std::this_thread::yield();
  }
  return false;
}

// Waits until `ready()`, or throws what `interrupt` does. Triggering an Interrupt wakes nobody, so this looks at it
// between short waits.
template <class Ready>
void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, const Interrupt& interrupt,
                Ready ready) {
  while (!changed.wait_for(lock, std::chrono::milliseconds(5), ready)) interrupt.check();
}

}  // namespace sheaf::txn
