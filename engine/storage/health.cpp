#include "engine/storage/health.h"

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
  is_stopped_ = true;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is RocksDB's.
void Health::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*error*/,
                                  bool* by_itself) {
  *by_itself = false;
}

void Health::OnErrorRecoveryEnd(const rocksdb::BackgroundErrorRecoveryInfo& info) {
  if (info.new_bg_error.ok()) is_stopped_ = false;
}

void Health::OnCompactionCompleted(rocksdb::DB* /*db*/, const rocksdb::CompactionJobInfo& job) {
  if (job.status.ok()) is_compaction_failing_ = false;
}

}  // namespace sheaf::storage
