#pragma once

#include <rocksdb/io_status.h>
#include <rocksdb/listener.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <vector>

#include "engine/base/mutex.h"

namespace sheaf::storage {

// What is wrong with a store, if anything. Thread-safe, and the questions take no lock.
//
// RocksDB stops after a failed flush, log or manifest, and no release can be relied on to resume. So it is never told
// of such a failure of the disk. A flush or a manifest waits in retry() until the disk works again, a write-ahead log
// is marked as broken and replaced, and a compaction, which has changed nothing, is only counted.
class Health final : public rocksdb::EventListener {
 public:
  bool refuses_writes() const { return is_log_broken() || outages_ > 0 || is_stopped_; }
  void check_writable() const;  // Throws the latest failure, if it refuses writes.
  rocksdb::Status cause() const;

  // The write-ahead log lacks something that is in memory, or may. Only a flush makes that durable.
  bool is_log_broken() const { return log_faults_ != 0; }
  void break_log(const rocksdb::Status& cause);
  void note_unlogged_write() { ++log_faults_; }
  // Take the count before a flush, and give it after: the log is then whole again, unless the count has moved.
  std::uint64_t log_faults() const { return log_faults_; }
  void mend_log(std::uint64_t faults) { log_faults_.compare_exchange_strong(faults, 0); }

  // Writes are refused between these two.
  void begin_outage(const rocksdb::Status& cause);
  void end_outage() { --outages_; }

  // Runs `attempt` until it succeeds, as one outage. While retries are off, as they are during opening and closing, it
  // returns the failure.
  rocksdb::IOStatus retry(const std::function<rocksdb::IOStatus()>& attempt);
  void set_retrying(bool is_retrying);

  // It takes no more writes until it is opened again, for instance because a compaction has met damage.
  bool is_stopped() const { return is_stopped_; }
  void make_read_only() { is_stopped_ = is_read_only_ = true; }  // Before any other thread asks.

  // An exception has passed through RocksDB, which is not built for that, and may have left a lock held or a queue
  // stuck. The store stops, and nothing may wait for RocksDB again. Reading goes on: a snapshot shows no part of
  // an unfinished write.
  void abandon() noexcept;
  bool is_abandoned() const { return is_abandoned_; }

  std::uint64_t failed_compactions() const { return failed_compactions_; }
  // What the latest of them had written when it ran out of room. Negative if it failed for another reason.
  std::int64_t room_of_failed_compaction() const { return room_of_failed_compaction_; }

  // Sentences for the log, about what no request has been told of. Only the first few wait to be taken.
  void report(std::string problem);
  std::vector<std::string> take_reports();

  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* error) override;
  void OnCompactionCompleted(rocksdb::DB* db, const rocksdb::CompactionJobInfo& job) override;
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason reason, rocksdb::Status error, bool* by_itself) override;

 private:
  void note(const rocksdb::Status& cause);
  bool wait_to_retry(std::int64_t delay_ms);

  std::atomic<std::uint64_t> log_faults_ = 0;
  std::atomic<int> outages_ = 0;
  std::atomic<bool> is_stopped_ = false;
  bool is_read_only_ = false;
  std::atomic<bool> is_abandoned_ = false;
  std::atomic<std::uint64_t> failed_compactions_ = 0;
  std::atomic<std::int64_t> room_of_failed_compaction_ = -1;

  mutable Mutex mutex_;  // A leaf.
  std::condition_variable retrying_changed_;
  bool is_retrying_ SHEAF_GUARDED_BY(mutex_) = false;
  bool has_reported_abandonment_ SHEAF_GUARDED_BY(mutex_) = false;
  rocksdb::Status cause_ SHEAF_GUARDED_BY(mutex_);  // Set before the flag that it explains.
  std::vector<std::string> reports_ SHEAF_GUARDED_BY(mutex_);
};

}  // namespace sheaf::storage
