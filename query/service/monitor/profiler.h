#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "engine/base/mutex.h"
#include "query/lang/match/filter.h"

namespace sheaf::query {

// Which requests of each database are written to its system.profile. Thread-safe. It is not stored.
class Profiler {
 public:
  enum class Level { Off, Slow, All };

  struct Settings {
    Level level = Level::Off;
    bson::Document filter;  // If there is one, it says which requests count as slow.
    Filter compiled_filter;
  };

  Settings settings_of(std::string_view database) const;
  void set(std::string_view database, Settings settings);
  void reset(std::string_view database);
  void set_default_level(Level level);  // For the databases that have no settings.

  // A quick test that is false unless profiling has ever been on.
  bool may_be_on() const { return may_be_on_.load(std::memory_order_relaxed); }

  std::atomic<double> sample_rate = 1;  // The share of the slow requests that is written.

 private:
  std::atomic<bool> may_be_on_ = false;
  mutable Mutex mutex_;  // A leaf.
  std::map<std::string, Settings, std::less<>> settings_ SHEAF_GUARDED_BY(mutex_);
  Level default_level_ SHEAF_GUARDED_BY(mutex_) = Level::Off;
};

}  // namespace sheaf::query
