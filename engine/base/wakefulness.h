#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/base/mutex.h"

namespace sheaf {

class PeriodicTask;

// Tells a store's background tasks whether anything has happened lately, so that an idle store sleeps. Thread-safe.
class Wakefulness {
 public:
  // The tasks keep their usual pace for this long after the last activity, which lets them finish what it began.
  static constexpr std::int64_t linger_ms = 1200;
  // After that they run this seldom, for what no activity announces, such as another program filling the disk.
  static constexpr std::int64_t longest_sleep_ms = 10'000;

  // Wakes the tasks, and keeps them awake. It is cheap enough to call for every request.
  void note_activity() noexcept {
    if (!has_activity_.load(std::memory_order_relaxed)) wake();
  }

  bool is_awake();

 private:
  friend class PeriodicTask;

  void wake() noexcept;

  std::atomic<bool> has_activity_ = true;  // Since the last call of is_awake(). It changes under the mutex.
  Mutex mutex_;                            // Taken before that of a task.
  std::int64_t awake_until_ms_ SHEAF_GUARDED_BY(mutex_) = 0;
  std::vector<PeriodicTask*> tasks_ SHEAF_GUARDED_BY(mutex_);
};

}  // namespace sheaf
