#include "engine/storage/store.h"

#include <rocksdb/db.h>
#include <rocksdb/env.h>

#include <algorithm>
#include <thread>
#include <tuple>

#include "engine/bytes.h"
#include "engine/clock.h"
#include "engine/fail.h"
#include "engine/storage/log_keeper.h"
#include "engine/storage/options.h"
#include "engine/storage/process_exit.h"
#include "engine/storage/status.h"
#include "engine/storage/sweeper.h"

namespace sheaf::storage {
namespace {

constexpr std::int64_t upkeep_interval_ms = 1000;

// A store must never be created over these, which are all that is left if RocksDB's own CURRENT is lost.
bool has_data_files(rocksdb::Env& environment, const std::string& path) {
  std::vector<std::string> names;
  check(environment.GetChildren(path, &names), "list its files");
  return std::ranges::any_of(names, [](const auto& name) { return name.ends_with(".sst") || name.ends_with(".log"); });
}

// A file that RocksDB knows of and cannot find is damage too.
rocksdb::Status as_damage(const rocksdb::Status& opening) {
  const bool lacks_file = opening.IsPathNotFound() || opening.IsNotFound() || opening.IsInvalidArgument();
  return lacks_file ? rocksdb::Status::Corruption(opening.ToString()) : opening;
}

}  // namespace

Batch::Batch(std::size_t expected_bytes) : changes_(std::make_unique<rocksdb::WriteBatch>(expected_bytes)) {}
Batch::~Batch() = default;

void Batch::put(std::string_view key, std::string_view value) { check(changes_->Put(key, value), "stage a write"); }
void Batch::patch(std::string_view key, std::string_view patch) { check(changes_->Merge(key, patch), "stage a write"); }
void Batch::erase(std::string_view key) { check(changes_->Delete(key), "stage a write"); }

// RocksDB 7.8 keeps range tombstones in a skip list of their own, yet would insert one at the hint for its prefix,
// which points into the list of keys, and corrupt both. A start that is too short to have a prefix gets no hint.
void Batch::erase_prefix(const std::string& prefix) {
  if (prefix.size() >= Store::locality_prefix_size) fail(ErrorCode::InternalError, "a prefix to erase is too long");
  check(changes_->DeleteRange(prefix, prefix_end(prefix)), "stage a write");
}

Store::Store(const std::string& path, std::size_t block_cache_bytes, Medium medium, const Tuning& tuning) try
    : path_(path), health_(std::make_shared<Health>()) {
  rocksdb::Options options = make_options(block_cache_bytes);
  options.write_buffer_size = tuning.memtable_bytes;
  options.listeners.push_back(health_);
  rocksdb::Env* const system = tuning.environment != nullptr ? tuning.environment : rocksdb::Env::Default();
  if (medium == Medium::Disk) {
    directory_.emplace(path);
    logs_ = std::make_shared<LogKeeper>(system->GetFileSystem(), path, health_);
    environment_ = rocksdb::NewCompositeEnv(logs_);
    options.create_if_missing = !has_data_files(*system, path);
  } else {
    environment_.reset(rocksdb::NewMemEnv(system));
    options.create_if_missing = true;
    options.avoid_flush_during_shutdown = true;
  }
  options.env = environment_.get();
  rocksdb::DB* opened = nullptr;
  check(as_damage(rocksdb::DB::Open(options, path, &opened)), "open");
  db_.reset(opened);
  sweeper_ = std::make_unique<Sweeper>(*db_);
  check_writable();
  note_opened(*db_);
} catch (const Error& error) {
  if (error.code() != ErrorCode::StoreDamaged) throw;
  fail(error.code(), "{}. Restore a backup, or copy what is left with: sheaf salvage {} NEW_DIRECTORY", error.what(),
       path);
}

Store::~Store() {
  upkeep_due_ms_ = 0;
  maintain();
  if (!note_closing(*db_)) std::ignore = db_.release();
}

Snapshot Store::snapshot() {
  return {db_->GetSnapshot(), [db = db_.get()](const rocksdb::Snapshot* taken) { db->ReleaseSnapshot(taken); }};
}

std::optional<std::string> Store::get(const Snapshot& snapshot, std::string_view key) const {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.get();
  std::string value;
  const rocksdb::Status status = db_->Get(options, key, &value);
  if (status.IsNotFound()) return std::nullopt;
  check(status, "read");
  return value;
}

Iterator Store::iterate(const Snapshot& snapshot, const KeyRange& range, Direction direction) const {
  return {*db_, sweeper_.get(), snapshot, range, direction};
}

std::uint64_t Store::approximate_size(const KeyRange& range) const {
  const rocksdb::Range keys(range.lower, range.upper);
  std::uint64_t size = 0;
  check(db_->GetApproximateSizes({.include_memtables = true}, db_->DefaultColumnFamily(), &keys, 1, &size), "measure");
  return size;
}

void Store::write(Batch& batch) {
  check_writable();
  rocksdb::WriteOptions options;
  options.disableWAL = logs_ == nullptr;
  options.no_slowdown = health_->is_compaction_failing();
  const rocksdb::Status status = db_->Write(options, batch.changes_.get());
  check(status.IsIncomplete() ? health_->cause() : status, "write");
}

void Store::sync() {
  if (!logs_) return;
  check(db_->SyncWAL(), "sync its log");
  if (is_log_broken()) check(health_->cause(), "write its log");
}

bool Store::is_log_broken() const { return health_->is_log_broken(); }

void Store::check_writable() const {
  if (health_->refuses_writes()) check(health_->cause(), "write");
}

// RocksDB 7.8 no longer waits for a flush once it has been resumed, and reports success. So the wait is ours.
void Store::flush() {
  rocksdb::FlushOptions at_once;
  at_once.allow_write_stall = true;
  check(db_->Flush(at_once), "resume writing");
  for (std::uint64_t unflushed = 1;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    db_->GetIntProperty(rocksdb::DB::Properties::kNumImmutableMemTable, &unflushed);
    if (unflushed == 0) return;
    if (health_->is_stopped()) check(health_->cause(), "resume writing");
  }
}

// What the broken log lacks is in the memtable, so a flush saves it. RocksDB begins a new log with a flush, but not if
// there is nothing to flush: hence the write, of a key that nothing uses.
void Store::resume() {
  if (health_->is_stopped()) {
    // A job that failed during Resume() would end it early, and strand its flush: see Health. A pause waits them out.
    check(db_->PauseBackgroundWork(), "resume writing");
    check(db_->ContinueBackgroundWork(), "resume writing");
    check(db_->Resume(), "resume writing");
  }
  if (is_log_broken()) {
    check(db_->Delete({}, ""), "resume writing");
    const std::uint64_t faults = health_->log_faults();
    flush();
    health_->mend_log(faults);
  }
  check_writable();
}

void Store::maintain() noexcept {
  if (!logs_) return;
  const bool is_due = steady_ms() >= upkeep_due_ms_;
  try {
    if (is_due && health_->refuses_writes()) resume();
    logs_->record(is_due);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): writers are told, and an old watermark is safe.
  }
  if (is_due) upkeep_due_ms_ = steady_ms() + upkeep_interval_ms;
}

void Store::verify_checksums() const {
  check(db_->VerifyChecksum(), "verify its files");
  if (logs_) logs_->verify();
}

}  // namespace sheaf::storage
