// How a RocksInstance admits a batch, and writes it.
#include <thread>

#include "engine/base/fail.h"
#include "engine/storage/rocks_instance.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

constexpr std::int64_t longest_wait_for_room_ms = 10'000;
constexpr std::chrono::milliseconds polling_interval(1);

// For this long after a refusal, a write that is no smaller is refused without a new look.
constexpr std::int64_t refusal_holds_ms = 100;
constexpr std::int64_t report_interval_ms = 60'000;

constexpr std::int64_t memtable_bytes_per_entry = 64;
constexpr std::int64_t largest_unprobed_bytes = 4 << 20;

// A batch may need more than the memory reserve. This makes it fail here instead of inside RocksDB, where that would
// stop the store.
void probe_memory(std::int64_t bytes) {
  void* volatile probe = ::operator new(bytes);
  ::operator delete(probe);
}

}  // namespace

void RocksInstance::admit(const Batch& batch) {
  wakefulness_.note_activity();
  health_->check_writable();
  const auto bytes = static_cast<std::int64_t>(batch.size() + batch.bytes_to_come);
  if (space_ && !space_->try_spend(bytes)) wait_for_room(bytes, batch.kind);
  if (has_refused_) has_refused_ = false;

  const std::int64_t memory = bytes + memtable_bytes_per_entry * batch.changes_->Count();
  require_memory_reserve();
  if (memory > largest_unprobed_bytes) probe_memory(memory);
}

void RocksInstance::wait_for_room(std::int64_t bytes, WriteKind kind) {
  const Space::Waiter waiter(*space_, bytes);
  const bool adds = kind == WriteKind::Adds;
  const auto finds_room = [&] { return try_take_room(bytes, kind, adds ? waiter.bytes_ahead() : 0); };
  if (finds_room()) return;
  const bool waits = !adds || !was_just_refused(bytes);
  if (waits && reclaim_until(finds_room, adds ? Reclaimer::Need::Room : Reclaimer::Need::Everything)) return;
  if (try_take_room(bytes, kind, 0)) return;  // A write that is ahead may be too large ever to fit.
  if (waits) note_refusal(bytes);
  fail(ErrorCode::OutOfDiskSpace, "the disk of {} is full: drop or delete something, or make room on it", path_);
}

// A flush or a compaction that is under way holds room, and one that is due may make some. So this gives up only once
// all of those have ended. Fresh garbage calls for another round: other writers may have taken the room that the last
// one made, or a snapshot that is about to end may have kept it from making any.
bool RocksInstance::reclaim_until(const std::function<bool()>& finds_room, Reclaimer::Need need) {
  const std::int64_t until_ms = steady_ms() + longest_wait_for_room_ms;
  const auto finds_room_before = [&](const auto& has_ended) {
    for (bool is_last = false; !is_last && steady_ms() < until_ms;) {
      is_last = has_ended();
      if (!is_last) std::this_thread::sleep_for(polling_interval);
      health_->check_writable();
      if (finds_room()) return true;
    }
    return false;
  };
  for (std::int64_t began_ms = steady_ms(); began_ms < until_ms; began_ms = steady_ms()) {
    const std::uint64_t ticket = reclaimer_->ask(need);
    if (finds_room_before([&] { return reclaimer_->has_finished(ticket); })) return true;
    // The upkeep may turn compactions on again. Its first run to end may have begun too early.
    const std::uint64_t runs = upkeep_runs_ + 2;
    const auto has_settled = [&] {
      if (upkeep_runs_ >= runs) return !workers_->is_busy() && !space_->obsolete_tables()->expects_deletion();
      upkeep_->run_soon();
      return false;
    };
    if (finds_room_before(has_settled)) return true;
    if (garbage_.last_added_ms() < began_ms - release_timeout_ms) break;
  }
  return false;
}

bool RocksInstance::try_take_room(std::int64_t bytes, WriteKind kind, std::int64_t bytes_ahead) {
  const Space::Reading reading = measure();
  if (!reading.admits(bytes_ahead + bytes, kind)) return false;
  space_->try_spend(bytes);
  return true;
}

bool RocksInstance::was_just_refused(std::int64_t bytes) {
  const Lock lock(mutex_);
  return has_refused_ && bytes >= refusal_.bytes && steady_ms() - refusal_.time_ms < refusal_holds_ms;
}

void RocksInstance::note_refusal(std::int64_t bytes) {
  const Lock lock(mutex_);
  has_refused_ = true;
  refusal_ = {.bytes = bytes, .time_ms = steady_ms()};
  if (refusal_.time_ms < next_report_ms_) return;
  next_report_ms_ = refusal_.time_ms + report_interval_ms;
  health_->report(fmt::format("the disk of {} is full, so writes that add data are refused", path_));
}

void RocksInstance::write(Batch& batch) {
  rocksdb::WriteOptions options;
  options.disableWAL = logs_ == nullptr;
  // RocksDB's own wait for a flush or a compaction would not end when the disk fails.
  options.no_slowdown = true;
  for (;; std::this_thread::sleep_for(polling_interval)) {
    health_->check_writable();
    const rocksdb::Status status = guarding([&] { return db_->Write(options, batch.changes_.get()); });
    if (status.ok()) break;
    if (!status.IsIncomplete()) check(status, "write");
    if (has_stopped_) fail(ErrorCode::ShutdownInProgress, "the process is ending, and the store flushes no more");
  }
  garbage_.add(batch.garbage_);
}

}  // namespace sheaf::storage
