#pragma once

#include <condition_variable>
#include <mutex>

#include "engine/interrupt.h"

namespace sheaf::txn {

// Waits until `ready()`, or throws what `interrupt` does. Triggering an Interrupt wakes nobody, so this looks at it
// between short waits.
template <class Ready>
void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock, const Interrupt& interrupt,
                Ready ready) {
  while (!changed.wait_for(lock, std::chrono::milliseconds(5), ready)) interrupt.check();
}

}  // namespace sheaf::txn
