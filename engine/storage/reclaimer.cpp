#include "engine/storage/reclaimer.h"

#include <rocksdb/db.h>

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/storage/erased_prefixes.h"
#include "engine/storage/rocks_instance.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

using Cause = Garbage::Cause;
using Need = Reclaimer::Need;

// The upkeep asks for rounds while the store is awake. Otherwise only a pile that must grow quiet needs them.
constexpr std::chrono::milliseconds quiet_check_interval(1000);
constexpr std::chrono::milliseconds interrupt_interval(5);

// A process that only looks into a store ends before this.
constexpr std::int64_t survey_delay_ms = 5000;

constexpr std::int64_t least_garbage = 4 << 20;
constexpr std::int64_t ample_garbage = 64 << 20;

// A compaction of this size is cheap, whatever it frees.
constexpr std::int64_t units_in_small_range = 16;

// A slice has this many units, or a quarter of the disk's room. With the tables at its edges it fits into the reserve.
constexpr std::int64_t least_units_in_slice = 6;

// While writes go on, reclaiming what is not urgent takes no more than a tenth of the time.
constexpr std::int64_t rest_per_work = 9;
constexpr std::int64_t pause_of_writes_ms = 3000;

// How long a pile must have stopped growing. Overwriting is usual, and more often goes on after a pause.
std::int64_t quiet_ms(Cause cause) { return cause == Cause::Overwritten ? 10'000 : cause == Cause::Erased ? 2000 : 0; }

std::int64_t bytes_above_last_level(rocksdb::DB& db) {
  rocksdb::ColumnFamilyMetaData tables;
  db.GetColumnFamilyMetaData(&tables);
  return static_cast<std::int64_t>(tables.size - tables.levels.back().size);
}

}  // namespace

Reclaimer::Reclaimer(RocksInstance& database)
    : database_(database),
      db_(*database.writable()),
      survey_due_ms_(steady_ms() + survey_delay_ms),
      inherited_bytes_(bytes_above_last_level(db_)),
      thread_("sheaf reclaim", [this] { run(); }) {}

void Reclaimer::stop() {
  {
    const Lock lock(mutex_);
    is_stopping_ = true;
    is_cancelled_ = true;
    changed_.notify_all();
  }
  thread_.join();
}

std::uint64_t Reclaimer::ask(Need need) {
  const Lock lock(mutex_);
  need_ = std::max(need_, need);
  changed_.notify_all();
  return rounds_begun_ + 1;
}

bool Reclaimer::has_finished(std::uint64_t ticket) {
  const Lock lock(mutex_);
  return rounds_finished_ >= ticket || is_stopping_;
}

// The caller does not run the compaction itself, since it must be able to leave one that waits for a failed disk.
void Reclaimer::compact(std::vector<KeyRange> ranges, const Interrupt& interrupt) {
  const auto request = std::make_shared<Request>(std::move(ranges));
  Lock lock(mutex_);
  requests_.push_back(request);
  changed_.notify_all();
  try {
    while (!request->is_done) {
      if (is_stopping_) fail(ErrorCode::ShutdownInProgress, "the store is closing, and compacts no more");
      interrupt.check();
      changed_.wait_for(lock, interrupt_interval);
    }
  } catch (const Error&) {
    request->is_abandoned = true;
    if (is_serving_ && requests_.front() == request) is_cancelled_ = true;
    throw;
  }
  if (request->failure) std::rethrow_exception(request->failure);
}

void Reclaimer::run() {
  Lock lock(mutex_);
  while (!is_stopping_) {
    if (requests_.empty() && need_ == Need::None) {
      is_waiting_for_time() ? void(changed_.wait_for(lock, quiet_check_interval)) : changed_.wait(lock);
    }
    is_cancelled_ = is_stopping_;
    is_serving_ = !requests_.empty();
    if (is_serving_) {
      const std::shared_ptr<Request> request = requests_.front();
      lock.unlock();
      serve(*request);
      lock.lock();
      requests_.pop_front();
      changed_.notify_all();
      continue;
    }
    const Need need = std::exchange(need_, Need::None);
    ++rounds_begun_;
    lock.unlock();
    try {
      const InsideRocksDB inside;
      if (!database_.health().refuses_writes()) run_round(need);
    } catch (const std::exception&) {  // Health has heard of a failed compaction, and readers will of damage.
      backoff_.note_failure();
    }
    lock.lock();
    ++rounds_finished_;
  }
}

bool Reclaimer::is_resting() const { return steady_ms() < std::min(rest_until_ms_, written_ms_ + pause_of_writes_ms); }

bool Reclaimer::is_waiting_for_time() const {
  const std::int64_t now_ms = steady_ms();
  const auto grows_quiet = [&](const auto& entry) {
    return now_ms - entry.second.changed_ms < quiet_ms(entry.first.second);
  };
  return is_resting() || (survey_due_ms_ != INT64_MAX && now_ms < survey_due_ms_) ||
         std::ranges::any_of(ripe_, grows_quiet);
}

void Reclaimer::serve(Request& request) {
  try {
    database_.health().check_writable();
    ripen();
    for (const KeyRange& range : request.ranges) {
      if (request.is_abandoned) break;
      compact_range(range);
      std::erase_if(ripe_, [&](const auto& entry) {
        return entry.second.range.lower >= range.lower && entry.second.range.upper <= range.upper;
      });
    }
    database_.note_reclaimed();
  } catch (const std::exception&) {
    request.failure = std::current_exception();
  }
  request.is_done = true;
}

void Reclaimer::run_round(Need need) {
  // A log counts twice, since the reserve holds room for its flush.
  if (need >= Need::Room && database_.usage().logs > database_.unit() / 2) database_.flush();
  if (need >= Need::Room ? survey_due_ms_ != INT64_MAX : need == Need::None && steady_ms() >= survey_due_ms_) survey();
  ripen();
  if (need >= Need::Room) add_doubtful_garbage();

  // A compaction that has failed may succeed once a scan has let go of obsolete tables, or more has been erased.
  if (need >= Need::Room && database_.has_more_room_than_failed_compaction()) backoff_.end_pause();
  std::int64_t garbage = 0;
  for (auto& [key, pile] : ripe_) {
    if (key.second == Cause::PrefixErased && pile.bytes == 0) pile.bytes = size_of(pile.range);
    garbage += pile.bytes;
  }
  if (backoff_.is_pausing() && garbage <= garbage_at_failure_ + garbage_at_failure_ / 4) return;
  garbage_at_failure_ = garbage;

  if (const std::optional<KeyRange> range = need == Need::None ? database_.sweeper().due_range() : std::nullopt) {
    const std::int64_t started_ns = steady_ns();
    compact_range(*range);
    database_.sweeper().note_swept(steady_ns() - started_ns);
  }
  if (need == Need::None && is_resting()) return;
  const std::int64_t started_ms = steady_ms();
  for (const Task& task : choose_tasks(need)) {
    compact_range(task.range);
    rest_until_ms_ = steady_ms() + rest_per_work * (steady_ms() - started_ms);
    for (const GarbageLedger::Key& key : task.piles) ripe_.erase(key);
    database_.note_reclaimed();
  }
}

// Estimates the garbage that earlier runs have left, from what the tables say of themselves.
void Reclaimer::survey() {
  survey_due_ms_ = INT64_MAX;
  rocksdb::TablePropertiesCollection tables;
  check(db_.GetPropertiesOfAllTables(&tables), "describe its tables");
  rocksdb::TableProperties sum;
  for (const auto& [name, table] : tables) sum.Add(*table);

  if (sum.num_range_deletions > 0) {
    for_each_erased_prefix(database_.snapshot(), [&](const std::string& prefix) {
      ripe_[{prefix, Cause::PrefixErased}].range = KeyRange::with_prefix(prefix);
    });
  }
  const std::uint64_t values = std::max<std::uint64_t>(sum.num_entries - sum.num_deletions, 1);
  const std::uint64_t erased = (sum.num_deletions - sum.num_range_deletions) * (sum.data_size / values);
  if (erased > 0) ripe_[{"", Cause::Erased}] = {.range = KeyRange::everything(), .bytes = std::int64_t(erased)};
}

void Reclaimer::ripen() {
  const std::uint64_t latest = db_.GetLatestSequenceNumber();
  if (std::exchange(latest_sequence_, latest) != latest) written_ms_ = steady_ms();
  std::uint64_t oldest = 0;  // Also if there is no snapshot.
  db_.GetIntProperty(rocksdb::DB::Properties::kOldestSnapshotSequence, &oldest);
  database_.garbage().ripen(latest, oldest == 0 ? latest : oldest, ripe_);
}

// Before a write is refused, a compaction that may free nothing is worth trying. The writers that wait hold snapshots
// themselves, so the garbage may never ripen. And no table says how much it overwrites, so all that an earlier run
// has left above the last level may hide as much garbage.
void Reclaimer::add_doubtful_garbage() {
  database_.garbage().offer_sealed(ripe_);
  if (inherited_bytes_ == 0) return;
  ripe_[{"", Cause::Overwritten}] = {.range = KeyRange::everything(), .bytes = inherited_bytes_};
  inherited_bytes_ = 0;
}

std::vector<Reclaimer::Task> Reclaimer::choose_tasks(Need need) {
  const std::int64_t now_ms = steady_ms();
  const auto is_quiet = [&](const auto& entry) {
    return need > Need::None || now_ms - entry.second.changed_ms >= quiet_ms(entry.first.second);
  };
  std::int64_t garbage = 0;
  for (const auto& entry : ripe_) garbage += is_quiet(entry) ? entry.second.bytes : 0;
  if (garbage < (need >= Need::Room ? 1 : least_garbage)) return {};

  const std::int64_t unit = database_.unit();
  std::vector<Task> tasks;
  garbage = 0;
  for (const auto& entry : ripe_) {
    const auto& [key, pile] = entry;
    if (!is_quiet(entry)) continue;
    const std::int64_t size = size_of(pile.range);
    const bool is_dense =
        need >= Need::Room ? 256 * pile.bytes >= size || size <= units_in_small_range * unit : 4 * pile.bytes >= size;
    if (!is_dense && need != Need::Everything) continue;
    garbage += pile.bytes;
    // Two piles that share a table are compacted together, or it would be written twice.
    if (tasks.empty() || size_of({tasks.back().range.upper, pile.range.lower}) > unit) tasks.push_back({pile.range});
    KeyRange& range = tasks.back().range;
    range = {std::min(range.lower, pile.range.lower), std::max(range.upper, pile.range.upper)};
    tasks.back().piles.push_back(key);
  }
  const std::int64_t enough = std::clamp(size_of(KeyRange::everything()) / 16, least_garbage, ample_garbage);
  if (need < Need::Room && garbage < enough) tasks.clear();
  return tasks;
}

std::int64_t Reclaimer::size_of(const KeyRange& range) const {
  return range.lower < range.upper ? approximate_size({.db = &db_, .database = &database_}, range) : 0;
}

// Given two neighbouring tables of a level, RocksDB rewrites all that lies between them in the level below, in one
// compaction and whatever max_compaction_bytes says. So it is given the range in slices that the disk has room for.
void Reclaimer::compact_range(const KeyRange& range) {
  const std::int64_t slice_bytes = std::max(least_units_in_slice * database_.unit(), database_.room() / 4);
  std::vector<rocksdb::LiveFileMetaData> tables;
  db_.GetLiveFilesMetaData(&tables);
  std::ranges::sort(tables, {}, &rocksdb::LiveFileMetaData::largestkey);

  std::string lower = range.lower;
  std::int64_t bytes = 0;
  for (const rocksdb::LiveFileMetaData& table : tables) {
    if (table.largestkey < lower || table.largestkey >= range.upper) continue;
    bytes += static_cast<std::int64_t>(table.size);
    if (bytes < slice_bytes) continue;
    compact_slice({lower, table.largestkey});
    lower = table.largestkey + '\0';
    bytes = 0;
  }
  compact_slice({lower, range.upper});
}

// RocksDB includes the upper bound.
void Reclaimer::compact_slice(const KeyRange& range) {
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.allow_write_stall = true;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  options.canceled = &is_cancelled_;
  const rocksdb::Slice lower(range.lower);
  const rocksdb::Slice upper(range.upper);
  check(database_.guarding([&] { return db_.CompactRange(options, &lower, &upper); }), "compact");
}

}  // namespace sheaf::storage
