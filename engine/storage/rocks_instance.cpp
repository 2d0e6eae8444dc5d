// Opening and closing a RocksInstance, and its upkeep. rocks_instance_writes.cpp has the rest.
#include "engine/storage/rocks_instance.h"

#include <rocksdb/convenience.h>

#include <algorithm>
#include <thread>

#include "engine/storage/log_format.h"
#include "engine/storage/open.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

constexpr std::int64_t upkeep_interval_ms = 250;
constexpr std::int64_t longest_closing_ms = 10'000;

// A longer log is flushed at closing, since replaying it would cost the next opening more.
constexpr std::int64_t longest_log_kept = 4 << 20;

// With less room than either, a backlog of compactions could outgrow it.
constexpr std::int64_t roomy_bytes = std::int64_t{2} << 30;
constexpr std::int64_t roomy_units = 128;

// A file that RocksDB knows of and cannot find is damage too.
rocksdb::Status as_damage(const rocksdb::Status& opening) {
  const bool lacks_file = opening.IsPathNotFound() || opening.IsNotFound() || opening.IsInvalidArgument();
  return lacks_file ? rocksdb::Status::Corruption(opening.ToString()) : opening;
}

void add_table(Usage& usage, std::uint64_t bytes) {
  usage.tables += static_cast<std::int64_t>(bytes);
  usage.largest_table = std::max(usage.largest_table, static_cast<std::int64_t>(bytes));
}

Geometry geometry_for(const Space::Reading& reading) {
  return {.unit = reading.unit, .is_tight = reading.room < std::max(roomy_bytes, roomy_units * reading.unit)};
}

bool has_grown(std::int64_t now, std::int64_t before) { return now > before + before / 4; }

// As they close, some releases of RocksDB delete the files that they do not know, even if they were opened to read
// only. By then those may be the tables of the writable DB.
class KeptFiles final : public rocksdb::FileSystemWrapper {
 public:
  using FileSystemWrapper::FileSystemWrapper;

  const char* Name() const override { return "KeptFiles"; }
  rocksdb::IOStatus DeleteFile(const std::string& /*path*/, const rocksdb::IOOptions& /*options*/,
                               rocksdb::IODebugContext* /*debug*/) override {
    return rocksdb::IOStatus::OK();
  }
};

struct HeldSnapshot : SnapshotState {
  ~HeldSnapshot() {
    if (moment != nullptr && !database->health().is_abandoned()) db->ReleaseSnapshot(moment);
  }

  std::shared_ptr<rocksdb::DB> read_only;
};

}  // namespace

RocksInstance::RocksInstance(const std::string& path, std::size_t block_cache_bytes, Medium medium,
                             const Tuning& tuning)
    : path_(medium == Medium::Memory ? "/memory" : path),
      options_(make_options(block_cache_bytes)),
      health_(std::make_shared<Health>()),
      unit_(static_cast<std::int64_t>(tuning.memtable_bytes)),
      geometry_{.unit = unit_} {
  options_.listeners.push_back(health_);
  if (medium == Medium::Memory) {
    workers_ = std::make_unique<Workers>(std::unique_ptr<rocksdb::Env>(NewMemEnv(rocksdb::Env::Default())), *health_);
    options_.create_if_missing = true;
    options_.avoid_flush_during_shutdown = true;
    check(open_for_writing(), "open");
  } else if (medium == Medium::ReadOnlyDisk) {
    health_->make_read_only();
    logs_ = std::make_shared<LogKeeper>(tuning.files ? tuning.files : rocksdb::FileSystem::Default(), path, *health_);
    workers_ = std::make_unique<Workers>(rocksdb::NewCompositeEnv(logs_), *health_);
    open_to_read();
  } else {
    space_.emplace(path, unit_);
    options_.listeners.push_back(space_->obsolete_tables());
    files_ = std::make_shared<GuardedFiles>(tuning.files ? tuning.files : rocksdb::FileSystem::Default(), path,
                                            *health_, *space_);
    logs_ = std::make_shared<LogKeeper>(files_, path, *health_);
    workers_ = std::make_unique<Workers>(rocksdb::NewCompositeEnv(logs_), *health_);
    open_on_disk();
  }
  upkeep_.emplace("sheaf upkeep", upkeep_interval_ms, wakefulness_, [this] {
    keep_up();
    if (has_work_pending()) wakefulness_.note_activity();
    if (reclaimer_) reclaimer_->ask(Reclaimer::Need::None);
    ++upkeep_runs_;
  });
}

RocksInstance::~RocksInstance() { stop(); }

void RocksInstance::open_on_disk() {
  // A store must never be created over tables or logs, which are all that is left if RocksDB's CURRENT is lost.
  const Usage found = usage_in_directory();
  options_.create_if_missing = found.tables == 0 && found.logs == 0;
  logs_->remove_empty_logs();
  const Space::Reading reading = space_->measure(found);
  geometry_ = geometry_for(reading);
  const rocksdb::Status status = open_for_writing();
  if (!status.IsNoSpace() || !files_->FileExists(path_ + "/CURRENT", {}, nullptr).ok()) {
    return check(as_damage(status), "open");
  }

  open_to_read();
  health_->begin_outage(status);
  backoff_.note_failure();
  room_at_failure_ = reading.room;
}

void RocksInstance::open_to_read() {
  std::unique_ptr<rocksdb::DB> opened;
  options_.create_if_missing = false;
  read_only_workers_ =
      std::make_unique<Workers>(rocksdb::NewCompositeEnv(std::make_shared<KeptFiles>(logs_)), *health_);
  options_.env = read_only_workers_.get();
  check(as_damage(open_rocksdb(options_, path_, OpenMode::ReadOnly, opened)), "open");
  const Lock lock(mutex_);
  read_only_ = std::move(opened);
}

rocksdb::Status RocksInstance::open_for_writing() {
  options_.env = workers_.get();
  rocksdb::Status status = open_rocksdb(geometry_.applied_to(options_), path_, OpenMode::ReadWrite, db_);
  if (!status.ok()) return status;
  health_->set_retrying(true);
  unit_ = geometry_.unit;
  writable_ = db_.get();
  reclaimer_ = std::make_unique<Reclaimer>(*this);
  return status;
}

void RocksInstance::stop() noexcept {
  if (has_stopped_.exchange(true)) return;
  workers_->set_paused(false);
  health_->set_retrying(false);
  if (health_->is_abandoned()) return;
  if (upkeep_) upkeep_->stop();
  health_->set_retrying(false);  // The upkeep may have just opened it.
  if (!reclaimer_) return;
  try {
    if (logs_ && health_->is_log_broken()) mend_log();
    const std::uint64_t ticket = logs_ ? reclaimer_->ask(Reclaimer::Need::Closing) : 0;
    for (const std::int64_t until_ms = steady_ms() + longest_closing_ms;
         !reclaimer_->has_finished(ticket) && steady_ms() < until_ms;) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    if (health_->is_abandoned()) return;
    reclaimer_->stop();
    if (logs_ && !health_->refuses_writes() && logs_->write_ahead_bytes() > longest_log_kept) flush();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the log has every commit that was acknowledged.
  }
  if (health_->is_abandoned()) return;
  reclaimer_->stop();
  rocksdb::CancelAllBackgroundWork(db_.get(), true);
  try {
    if (space_) measure();           // The reserve shrinks with the store.
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

// The state is made first, so that nothing can throw once RocksDB has given its snapshot.
Snapshot RocksInstance::snapshot() {
  auto held = std::make_shared<HeldSnapshot>();
  held->database = this;
  if (writable_ == nullptr) {
    const Lock lock(mutex_);
    held->read_only = read_only_;
  }
  held->db = held->read_only ? held->read_only.get() : writable_.load();
  const InsideRocksDB inside;
  if (!held->read_only) held->moment = held->db->GetSnapshot();
  return held;
}

Usage RocksInstance::usage_in_directory() const {
  std::vector<rocksdb::FileAttributes> files;
  check(logs_->GetChildrenFileAttributes(path_, {}, &files, nullptr), "list its files");
  Usage usage;
  for (const rocksdb::FileAttributes& file : files) {
    if (is_table(file.name)) add_table(usage, file.size_bytes);
    if (is_write_ahead_log(file.name)) usage.logs += static_cast<std::int64_t>(file.size_bytes);
  }
  return usage;
}

Usage RocksInstance::usage() {
  rocksdb::DB* const db = writable_;
  if (db == nullptr) return usage_in_directory();
  const Lock lock(mutex_);
  const InsideRocksDB inside;
  // The logs are read first, so that what a flush moves meanwhile is counted twice rather than missed.
  const std::int64_t logs = logs_ ? logs_->write_ahead_bytes() : 0;
  std::uint64_t version = 0;
  db->GetIntProperty(rocksdb::DB::Properties::kCurrentSuperVersionNumber, &version);
  if (version != tables_version_) {
    std::vector<rocksdb::LiveFileMetaData> tables;
    db->GetLiveFilesMetaData(&tables);
    tables_ = {};
    for (const rocksdb::LiveFileMetaData& table : tables) {
      add_table(tables_, table.size);
      if (table.level == 0) tables_.level_0 += static_cast<std::int64_t>(table.size);
    }
    tables_version_ = version;
  }
  Usage usage = tables_;
  usage.logs = logs;
  return usage;
}

std::int64_t RocksInstance::room() { return space_ ? measure().room : INT64_MAX; }

bool RocksInstance::has_more_room_than_failed_compaction() {
  const std::int64_t had = health_->room_of_failed_compaction();
  if (had < 0) return false;
  const Space::Reading reading = measure();
  return has_grown(reading.room - reading.usage.logs, had + reading.usage.largest_table);
}

void RocksInstance::note_reclaimed() {
  wakefulness_.note_activity();
  if (!space_) return;
  has_reclaimed_ = true;
  measure();
}

bool RocksInstance::has_work_pending() {
  return !health_->is_stopped() && (health_->refuses_writes() || backoff_.is_pausing() || workers_->is_busy());
}

void RocksInstance::keep_up() noexcept try {
  if (const std::uint64_t failed = failed_reads_; failed != recovered_reads_ && !health_->is_abandoned()) {
    if (writable_ != nullptr) apply_geometry();  // Setting any option takes every thread's copy back.
    recovered_reads_ = failed;
  }
  if (!space_ || health_->is_stopped()) return;
  if (writable_ == nullptr) return retry_opening();
  adapt_geometry();  // First, since the mending cannot write while failing compactions stall RocksDB.
  if (health_->is_log_broken()) mend_log();
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): writers are told, and the next run tries again.
}

// Nothing was written meanwhile, so the snapshots of the read-only DB stay right.
void RocksInstance::retry_opening() {
  const Space::Reading reading = measure();
  if (backoff_.is_pausing() && !has_grown(reading.room, room_at_failure_)) return;
  geometry_ = geometry_for(reading);
  if (!guarding([&] { return open_for_writing(); }).ok()) {
    backoff_.note_failure();
    room_at_failure_ = reading.room;
    return;
  }
  backoff_ = {};
  health_->end_outage();
  const Lock lock(mutex_);
  read_only_.reset();
}

// What the broken log lacks is in the memtable, so a flush saves it. RocksDB begins a new log with a flush, but not if
// there is nothing to flush: hence the write, of a key that nothing uses.
void RocksInstance::mend_log() {
  rocksdb::WriteOptions at_once;
  at_once.no_slowdown = true;
  check(guarding([&] { return db_->Delete(at_once, ""); }), "resume writing");
  const std::uint64_t faults = health_->log_faults();
  flush();
  health_->mend_log(faults);
}

void RocksInstance::flush() {
  rocksdb::FlushOptions at_once;
  at_once.allow_write_stall = true;
  check(guarding([&] { return db_->Flush(at_once); }), "flush");
}

// RocksDB would try a failed compaction again every second, and fill the disk each time. So compactions are turned off
// for a while, or until there is more room than the failed one had, or another has succeeded.
void RocksInstance::adapt_geometry() {
  const Space::Reading reading = measure();
  if (const std::uint64_t failed = health_->failed_compactions();
      std::exchange(failed_compactions_, failed) != failed) {
    if (!backoff_.is_pausing()) backoff_.note_failure();
  } else if (geometry_.is_tight && has_more_room_than_failed_compaction()) {
    backoff_.end_pause();
  }
  if (has_reclaimed_.exchange(false)) backoff_.end_pause();

  Geometry wanted = geometry_for(reading);
  wanted.compacts = !backoff_.is_pausing();
  if (!has_grown(wanted.unit, geometry_.unit) && !has_grown(geometry_.unit, wanted.unit)) wanted.unit = geometry_.unit;
  if (wanted == geometry_) return;
  geometry_ = wanted;
  unit_ = wanted.unit;
  apply_geometry();
}

// The options apply even if RocksDB cannot write them to its OPTIONS file.
void RocksInstance::apply_geometry() {
  const Geometry::Settings settings = geometry_.settings();
  guarding([&] { return db_->SetOptions(settings); }).PermitUncheckedError();
}

void RocksInstance::recover_from_failed_read() noexcept {
  const std::uint64_t failed = ++failed_reads_;
  while (recovered_reads_ < failed && !has_stopped_ && !health_->is_abandoned()) {
    upkeep_->run_soon();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace sheaf::storage
