#pragma once

#include <rocksdb/listener.h>

#include <atomic>
#include <mutex>

namespace sheaf::storage {

// What is wrong with the disk, if anything. Thread-safe, and the questions take no lock.
//
// RocksDB deems most failures fatal, and resumes by itself after the rest only when 64 MB are free. As its listener,
// this makes every failure of the disk one that Store::resume() can end.
//
// A flush that was scheduled must not start while RocksDB is stopped and not resuming. Version 7.8 would skip it, yet
// take it for scheduled from then on, and Resume() would wait for it for ever.
class Health final : public rocksdb::EventListener {
 public:
  // The write-ahead log lacks something that is in memory, or may. Only a flush makes that durable.
  bool is_log_broken() const { return log_faults_ != 0; }
  bool refuses_writes() const { return is_log_broken() || is_stopped_; }
  // Writes go on, since deletes may be what makes room. But one that waited for a compaction would wait for ever.
  bool is_compaction_failing() const { return is_compaction_failing_; }
  rocksdb::Status cause() const;  // The latest failure.

  void break_log(const rocksdb::Status& cause);
  void note_unlogged_write() { ++log_faults_; }

  // Take the count before a flush, and give it after: the log is then whole again, unless the count has moved.
  std::uint64_t log_faults() const { return log_faults_; }
  void mend_log(std::uint64_t faults) { log_faults_.compare_exchange_strong(faults, 0); }

  // RocksDB refuses writes until it is told to resume.
  bool is_stopped() const { return is_stopped_; }
  void OnErrorRecoveryEnd(const rocksdb::BackgroundErrorRecoveryInfo& info) override;

  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override;
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason reason, rocksdb::Status error, bool* by_itself) override;
  void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override;

 private:
  void note(const rocksdb::Status& cause);
  void let_scheduled_flush_start() const;

  std::atomic<std::uint64_t> log_faults_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::atomic<bool> is_compaction_failing_ = false;
  std::atomic<rocksdb::DB*> db_ = nullptr;  // Known from the end of its first compaction.
  mutable std::mutex mutex_;                // A leaf.
  rocksdb::Status cause_;                   // Guarded by mutex_. Set before the flag that it explains.
};

}  // namespace sheaf::storage
