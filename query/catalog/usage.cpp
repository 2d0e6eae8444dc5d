#include "query/catalog/usage.h"

#include <algorithm>
#include <bit>

#include "engine/base/clock.h"

namespace sheaf::query {

void CollectionUsage::count_request(Request request, Access access, std::int64_t micros) {
  const Lock lock(mutex_);
  for (Timing* timing :
       {&figures_.by_request[static_cast<int>(request)], &figures_.by_access[static_cast<int>(access)]}) {
    ++timing->count;
    timing->micros += micros;
  }
  Histogram& histogram = figures_.histograms[static_cast<int>(access)];
  ++histogram[std::min<std::size_t>(std::bit_width(static_cast<std::uint64_t>(micros)), histogram.size() - 1)];
}

void CollectionUsage::count_scan(bool is_tailing) {
  const Lock lock(mutex_);
  ++(is_tailing ? figures_.tailing_scans : figures_.scans);
}

void CollectionUsage::count_index_uses(std::uint64_t index_id, std::int64_t count) {
  const Lock lock(mutex_);
  IndexUse& use = figures_.indexes[index_id];
  if (use.since_ms == 0) use.since_ms = wall_ms();
  use.count += count;
}

CollectionUsage::Figures CollectionUsage::figures() const {
  const Lock lock(mutex_);
  return figures_;
}

}  // namespace sheaf::query
