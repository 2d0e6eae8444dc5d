#include "engine/storage/sweeper.h"

#include <rocksdb/perf_context.h>

namespace sheaf::storage {
namespace {

constexpr std::int64_t ns_per_erased_key = 250;
constexpr std::int64_t least_loss_ns = 50'000'000;
constexpr std::uint64_t least_noted = 100;

}  // namespace

std::uint64_t Sweeper::passed_by_this_thread() {
  thread_local const rocksdb::PerfContext* const counts = rocksdb::get_perf_context();
  return counts->internal_delete_skipped_count;
}

void Sweeper::note_passed(std::uint64_t count, const KeyRange& range) {
  if (count < least_noted) return;
  const Lock lock(mutex_);
  passed_ += count;
  if (count <= most_passed_) return;
  most_passed_ = count;
  worst_ = range;
}

std::optional<KeyRange> Sweeper::due_range() {
  const Lock lock(mutex_);
  const std::int64_t lost_ns = static_cast<std::int64_t>(passed_) * ns_per_erased_key;
  return lost_ns >= std::max(last_sweep_ns_, least_loss_ns) ? std::optional(worst_) : std::nullopt;
}

void Sweeper::note_swept(std::int64_t duration_ns) {
  const Lock lock(mutex_);
  last_sweep_ns_ = duration_ns;
  passed_ = most_passed_ = 0;
}

}  // namespace sheaf::storage
