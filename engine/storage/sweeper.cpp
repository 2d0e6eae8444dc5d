#include "engine/storage/sweeper.h"

#include <rocksdb/db.h>
#include <rocksdb/perf_context.h>

#include "engine/clock.h"

namespace sheaf::storage {
namespace {

constexpr std::int64_t interval_ms = 100;
constexpr std::int64_t ns_per_erased_key = 250;
constexpr std::int64_t least_loss_ns = 50'000'000;
constexpr std::uint64_t least_noted = 100;

}  // namespace

Sweeper::Sweeper(rocksdb::DB& db) : db_(db), task_(interval_ms, [this] { sweep_if_due(); }) {}
Sweeper::~Sweeper() { is_stopping_ = true; }

std::uint64_t Sweeper::passed_by_this_thread() {
  thread_local const rocksdb::PerfContext* const counts = rocksdb::get_perf_context();
  return counts->internal_delete_skipped_count;
}

void Sweeper::note_passed(std::uint64_t count, const KeyRange& range) {
  if (count < least_noted) return;
  const std::lock_guard lock(mutex_);
  passed_ += count;
  if (count <= most_passed_) return;
  most_passed_ = count;
  worst_ = range;
}

void Sweeper::sweep_if_due() {
  std::unique_lock lock(mutex_);
  if (static_cast<std::int64_t>(passed_) * ns_per_erased_key < std::max(last_sweep_ns_, least_loss_ns)) return;
  const KeyRange range = worst_;
  lock.unlock();

  const std::int64_t started_ns = steady_ns();
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.canceled = &is_stopping_;
  const rocksdb::Slice lower(range.lower);
  const rocksdb::Slice upper(range.upper);
  db_.CompactRange(options, &lower, &upper).PermitUncheckedError();  // Health hears of a failing disk.
  last_sweep_ns_ = steady_ns() - started_ns;

  lock.lock();
  passed_ = most_passed_ = 0;
}

}  // namespace sheaf::storage
