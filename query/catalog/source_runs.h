#pragma once

#include <atomic>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "query/catalog/index.h"

namespace sheaf::query {

// Gives each source of a time series its record ids in runs, so that its measurements are stored side by side however
// they arrive. A range of them is then a short scan, and compresses well. Ids that are left in a run when the store
// closes stay unused. Thread-safe.
class SourceRuns {
 public:
  // A new run takes its ids from `last_record`.
  RecordId next_id(std::string_view source, std::atomic<RecordId>& last_record);

 private:
  struct Run {
    RecordId last_given = 0;
    std::uint32_t left = 0;
    std::uint32_t length = 0;
  };

  std::mutex mutex_;
  std::unordered_map<std::size_t, Run> runs_;  // Guarded by mutex_. By the source's hash: a collision is harmless.
};

}  // namespace sheaf::query
