#include "engine/storage/store.h"

#include <thread>
#include <tuple>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/fork.h"
#include "engine/base/interrupt.h"
#include "engine/storage/erased_prefixes.h"
#include "engine/storage/process_exit.h"
#include "engine/storage/rocks_instance.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

constexpr std::int64_t watermark_sync_interval_ms = 1000;

}  // namespace

Store::Store(const std::string& path, std::size_t block_cache_bytes, Medium medium, const Tuning& tuning) try
    : path_(path) {
  if (medium != Medium::Memory) {
    const ForkBarrier until_locked;
    directory_.emplace(path, tuning.newest_format,
                       medium == Medium::Disk ? File::Sharing::Exclusive : File::Sharing::Shared);
  }
  database_ = std::make_unique<RocksInstance>(path, block_cache_bytes, medium, tuning);
  note_opened(*database_);
} catch (const Error& error) {
  if (error.code() != ErrorCode::StoreDamaged) throw;
  fail(error.code(), "{}. Restore a backup, or copy what is left with: sheaf salvage {} NEW_DIRECTORY", error.what(),
       path);
}

Store::~Store() {
  const bool may_close = note_closing(*database_);
  database_->stop();
  watermark_due_ms_ = 0;
  record_syncs();
  if (may_close && database_->can_be_closed()) {
    const ForkBarrier barrier;
    database_.reset();
    return;
  }
  if (GuardedFiles* files = database_->files()) files->disconnect();
  std::ignore = database_.release();
}

void Store::raise_format(Format format) {
  if (directory_) directory_->raise_format(format);
}

Wakefulness& Store::wakefulness() { return database_->wakefulness(); }

Snapshot Store::snapshot() { return database_->snapshot(); }

bool Store::is_latest(const Snapshot& snapshot) const {
  const rocksdb::DB* const db = database_->writable();
  return db == nullptr ||
         (snapshot->db == db && snapshot->moment->GetSequenceNumber() == db->GetLatestSequenceNumber());
}

std::optional<std::string> Store::get(const Snapshot& snapshot, std::string_view key) const {
  return storage::get(*snapshot, key);
}

Iterator Store::iterate(const Snapshot& snapshot, const KeyRange& range, Direction direction,
                        std::optional<std::string_view> start) const {
  return {snapshot, range, direction, &database_->sweeper(), start};
}

std::int64_t Store::approximate_size(const Snapshot& snapshot, const KeyRange& range) const {
  return storage::approximate_size(*snapshot, range);
}

void Store::admit(const Batch& batch) { database_->admit(batch); }
void Store::write(Batch& batch) { database_->write(batch); }

void Store::sync() {
  if (LogKeeper* logs = database_->logs()) logs->sync();
  if (is_log_broken()) check(database_->health().cause(), "write its log");
}

bool Store::is_log_broken() const { return database_->health().is_log_broken(); }
void Store::check_writable() const { database_->health().check_writable(); }
bool Store::is_refusing() const { return database_->is_refusing(); }

void Store::abandon() noexcept { database_->health().abandon(); }
bool Store::is_abandoned() const { return database_->health().is_abandoned(); }

void Store::record_syncs() noexcept try {
  const bool is_due = steady_ms() >= watermark_due_ms_;
  if (is_due) watermark_due_ms_ = steady_ms() + watermark_sync_interval_ms;
  if (LogKeeper* logs = database_->logs()) logs->record(is_due);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): an old watermark is safe.
}

std::vector<std::string> Store::take_reports() { return database_->health().take_reports(); }

std::int64_t Store::compact(std::vector<KeyRange> ranges, const Interrupt& interrupt) {
  check_writable();
  const Usage before = database_->usage();
  database_->reclaimer().compact(std::move(ranges), interrupt);
  const Usage after = database_->usage();
  return std::max<std::int64_t>(0, before.tables + before.logs - after.tables - after.logs);
}

void Store::freeze_files(const Interrupt& interrupt) {
  for (database_->workers().set_paused(true); database_->workers().is_running_a_job(); interrupt.check()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (LogKeeper* logs = database_->logs()) logs->record(true);  // Or the watermark would be written a moment later.
}

void Store::thaw_files() { database_->workers().set_paused(false); }

void Store::verify_checksums(const Snapshot& snapshot) const {
  check(snapshot->read([&] { return snapshot->db->VerifyChecksum(); }), "verify its files");
  if (LogKeeper* logs = database_->logs()) logs->verify();
}

}  // namespace sheaf::storage
