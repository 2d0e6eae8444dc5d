#include "engine/storage/health.h"

#include <rocksdb/db.h>

#include <thread>

#include "engine/clock.h"

namespace sheaf::storage {

rocksdb::Status Health::cause() const {
  const std::lock_guard lock(mutex_);
  return cause_;
}

void Health::note(const rocksdb::Status& cause) {
  const std::lock_guard lock(mutex_);
  cause_ = cause;
}

void Health::break_log(const rocksdb::Status& cause) {
  note(cause);
  ++log_faults_;
}

void Health::OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) {
  note(*error);
  if (error->IsIOError() && reason == rocksdb::BackgroundErrorReason::kCompaction) {
    is_compaction_failing_ = true;
    *error = rocksdb::Status::OK();  // It has changed nothing, and is tried again.
    return;
  }
  if (error->IsIOError()) *error = rocksdb::Status(*error, rocksdb::Status::kHardError);
  if (!is_stopped_.exchange(true)) let_scheduled_flush_start();
}

// RocksDB stops only when the listener returns. The wait has a limit, because closing the store cancels the flush.
void Health::let_scheduled_flush_start() const {
  constexpr std::int64_t limit_ms = 10'000;
  using Properties = rocksdb::DB::Properties;
  rocksdb::DB* const db = db_;
  if (db == nullptr) return;
  const auto has = [&](const std::string& property) {
    std::uint64_t count = 0;
    return db->GetIntProperty(property, &count) && count > 0;
  };
  const std::int64_t until_ms = steady_ms() + limit_ms;
  while (has(Properties::kMemTableFlushPending) && !has(Properties::kNumRunningFlushes) && steady_ms() < until_ms) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is RocksDB's.
void Health::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                                  bool* by_itself) {
  *by_itself = false;
}

void Health::OnErrorRecoveryEnd(const rocksdb::BackgroundErrorRecoveryInfo& info) {
  if (info.new_bg_error.ok()) is_stopped_ = false;
}

void Health::OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) {
  db_ = db;
  if (job.status.ok()) is_compaction_failing_ = false;
}

}  // namespace sheaf::storage
