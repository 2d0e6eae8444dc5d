#pragma once

#include <rocksdb/db.h>

#include "engine/base/periodic_task.h"
#include "engine/storage/guarded_files.h"
#include "engine/storage/log_keeper.h"
#include "engine/storage/options.h"
#include "engine/storage/reclaimer.h"
#include "engine/storage/snapshot.h"
#include "engine/storage/space.h"
#include "engine/storage/sweeper.h"
#include "engine/storage/tuning.h"
#include "engine/storage/workers.h"

namespace sheaf::storage {

// RocksDB as one Store has it open, with all that its threads use. That is one object so that it can be left behind as
// a whole, when it is too late to close it or closing could hang. Thread-safe, except that callers serialise write().
//
// RocksDB's files pass through the LogKeeper and then the GuardedFiles, and its jobs run on the Workers. Opening it
// writes a few files. If the disk has no room for those it is opened to read only, and again once there is room.
class RocksInstance {
 public:
  RocksInstance(const std::string& path, std::size_t block_cache_bytes, Medium medium, const Tuning& tuning);
  ~RocksInstance();

  // Reclaims what is worth it, and ends the background work. It may be called again.
  void stop() noexcept;

  // As Store's.
  Snapshot snapshot();
  void admit(const Batch& batch);
  void write(Batch& batch);
  bool is_refusing() const { return has_refused_ || health_->refuses_writes(); }

  Wakefulness& wakefulness() { return wakefulness_; }
  Health& health() { return *health_; }
  LogKeeper* logs() { return logs_.get(); }            // Null in memory.
  GuardedFiles* files() { return files_.get(); }       // Null in memory.
  rocksdb::DB* writable() const { return writable_; }  // Null while it only reads.
  Reclaimer& reclaimer() { return *reclaimer_; }       // It must be writable.
  Workers& workers() { return *workers_; }
  Sweeper& sweeper() { return sweeper_; }
  GarbageLedger& garbage() { return garbage_; }
  Usage usage();

  std::int64_t unit() const { return unit_; }   // See Space.
  std::int64_t room();                          // On the disk, with the reserve. In memory there is no limit.
  bool has_more_room_than_failed_compaction();  // False unless the latest failure was for lack of room.
  void note_reclaimed();
  void flush();

  // For a call that changes RocksDB's state, and so must not be left halfway: see Health::abandon().
  template <class Call>
  rocksdb::Status guarding(Call call) try {
    const InsideRocksDB inside;
    return call();
  } catch (...) {
    health_->abandon();
    throw;
  }

  // An exception that passes through a read leaves a reference to RocksDB's current tables behind, so that closing
  // would fail its assertions, and leaves this thread's own copy marked as in use, so that its next read would crash.
  // This returns once the upkeep has cleared that mark.
  void recover_from_failed_read() noexcept;
  bool can_be_closed() const { return failed_reads_ == 0 && !health_->is_abandoned(); }

 private:
  struct Refusal {
    std::int64_t bytes;
    std::int64_t time_ms;
  };

  Usage usage_in_directory() const;
  Space::Reading measure() { return space_->measure(usage()); }
  void open_on_disk();
  void open_to_read();
  rocksdb::Status open_for_writing();
  void wait_for_room(std::int64_t bytes, WriteKind kind);
  bool reclaim_until(const std::function<bool()>& finds_room, Reclaimer::Need need);
  bool try_take_room(std::int64_t bytes, WriteKind kind, std::int64_t bytes_ahead);
  bool was_just_refused(std::int64_t bytes);
  void note_refusal(std::int64_t bytes);

  bool has_work_pending();
  void keep_up() noexcept;
  void retry_opening();
  void mend_log();
  void adapt_geometry();
  void apply_geometry();

  const std::string path_;
  Wakefulness wakefulness_;
  rocksdb::Options options_;
  const std::shared_ptr<Health> health_;
  std::optional<Space> space_;  // On disk, as are the next two.
  std::shared_ptr<GuardedFiles> files_;
  std::shared_ptr<LogKeeper> logs_;
  std::unique_ptr<Workers> workers_;
  std::unique_ptr<Workers> read_only_workers_;
  Sweeper sweeper_;
  GarbageLedger garbage_;

  std::unique_ptr<rocksdb::DB> db_;
  std::atomic<rocksdb::DB*> writable_ = nullptr;  // db_, once that is open.
  std::unique_ptr<Reclaimer> reclaimer_;

  std::atomic<std::int64_t> unit_;
  std::atomic<bool> has_refused_ = false;    // The latest write.
  std::atomic<bool> has_reclaimed_ = false;  // Since the last upkeep.
  std::atomic<bool> has_stopped_ = false;
  std::atomic<std::uint64_t> upkeep_runs_ = 0;
  std::atomic<std::uint64_t> failed_reads_ = 0;
  std::atomic<std::uint64_t> recovered_reads_ = 0;

  Mutex mutex_;                                                      // Taken before RocksDB's own.
  std::shared_ptr<rocksdb::DB> read_only_ SHEAF_GUARDED_BY(mutex_);  // Its snapshots share it.
  Usage tables_ SHEAF_GUARDED_BY(mutex_);
  std::uint64_t tables_version_ SHEAF_GUARDED_BY(mutex_) = UINT64_MAX;
  Refusal refusal_ SHEAF_GUARDED_BY(mutex_){};  // The latest.
  std::int64_t next_report_ms_ SHEAF_GUARDED_BY(mutex_) = 0;

  // Only keep_up() uses these, once it runs.
  Geometry geometry_;
  Backoff backoff_;                   // Of opening, and then of compactions.
  std::int64_t room_at_failure_ = 0;  // Of opening.
  std::uint64_t failed_compactions_ = 0;
  std::optional<PeriodicTask> upkeep_;
};

}  // namespace sheaf::storage
