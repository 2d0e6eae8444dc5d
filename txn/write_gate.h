#pragma once

#include <atomic>
#include <condition_variable>

#include "engine/base/interrupt.h"
#include "engine/base/mutex.h"

namespace sheaf::txn {

// Holds up all commits, as `fsync` with its lock asks. Closings nest. Thread-safe.
class WriteGate {
 public:
  std::int64_t closings() const { return closings_.load(std::memory_order_relaxed); }
  bool is_closed() const { return closings() > 0; }

  // Returns once the gate is open, or throws what `interrupt` does.
  void pass(const Interrupt& interrupt);

  void set_closings(std::int64_t count);

 private:
  Mutex mutex_;  // A leaf. closings_ changes under it.
  std::condition_variable changed_;
  std::atomic<std::int64_t> closings_ = 0;
};

}  // namespace sheaf::txn
