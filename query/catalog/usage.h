#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "engine/base/mutex.h"

namespace sheaf::query {

// How a collection and its indexes have been used since the store opened, for `top`, $collStats and $indexStats.
// Thread-safe.
class CollectionUsage {
 public:
  enum class Request { Insert, Query, Update, Delete, GetMore, Command };
  enum class Access { Reads, Writes, Commands, Transactions };
  static constexpr std::size_t request_count = 6;
  static constexpr std::size_t access_count = 4;

  struct Timing {
    std::int64_t count = 0;
    std::int64_t micros = 0;
  };

  // A request that took m microseconds is counted at the position bit_width(m), or else at the last.
  using Histogram = std::array<std::int64_t, 32>;

  struct IndexUse {
    std::int64_t count = 0;
    std::int64_t since_ms = 0;  // A wall-clock time.
  };

  struct Figures {
    std::array<Timing, request_count> by_request;
    std::array<Timing, access_count> by_access;
    std::array<Histogram, access_count> histograms{};
    std::int64_t scans = 0;
    std::int64_t tailing_scans = 0;
    std::map<std::uint64_t, IndexUse> indexes;  // By id.
  };

  void count_request(Request request, Access access, std::int64_t micros);
  void count_scan(bool is_tailing);
  void count_index_uses(std::uint64_t index_id, std::int64_t count = 1);  // The first call starts its `since_ms`.

  Figures figures() const;

 private:
  mutable Mutex mutex_;  // A leaf.
  Figures figures_ SHEAF_GUARDED_BY(mutex_);
};

}  // namespace sheaf::query
