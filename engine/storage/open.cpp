#include "engine/storage/open.h"

#include <rocksdb/version.h>

#include "engine/base/fork.h"
#include "engine/base/thread.h"
#include "engine/storage/memory_reserve.h"

namespace sheaf::storage {

// Opening a DB starts a process-wide timer thread, for chores that Sheaf does not use. The timer is a static whose
// destructor waits for that thread, so every child of fork() would hang in exit(). No public call stops it, but the
// library exports these member functions. They are weak, because each release has only some of them.
[[gnu::weak]] rocksdb::Status cancel_periodic_tasks(rocksdb::DB* db)  // In newer releases.
    asm("_ZN7rocksdb6DBImpl27CancelPeriodicTaskSchedulerEv");
[[gnu::weak]] void* periodic_task_scheduler(rocksdb::DB* db)  // In builds with assertions, as Debian's are.
    asm("_ZNK7rocksdb6DBImpl29TEST_GetPeriodicTaskSchedulerEv");
[[gnu::weak]] rocksdb::Status unregister_periodic_task(void* scheduler, std::uint8_t task) asm(
    "_ZN7rocksdb21PeriodicTaskScheduler10UnregisterENS_16PeriodicTaskTypeE");

namespace {

constexpr std::uint8_t log_flushing_task = 2;

// The thread ends once no DB has a task left.
void leave_timer(rocksdb::DB& db) {
  if (cancel_periodic_tasks != nullptr) {
    cancel_periodic_tasks(&db).PermitUncheckedError();
  } else if (periodic_task_scheduler != nullptr) {
    unregister_periodic_task(periodic_task_scheduler(&db), log_flushing_task).PermitUncheckedError();
  }
}

}  // namespace

rocksdb::Status open_rocksdb(const rocksdb::Options& options, const std::string& path, OpenMode access,
                             std::unique_ptr<rocksdb::DB>& db) {
  const ForkBarrier barrier;
  const SignalsBlocked for_the_timer;
  require_memory_reserve();
  const InsideRocksDB inside;
#if ROCKSDB_MAJOR >= 10
  std::unique_ptr<rocksdb::DB> opened;
#else
  rocksdb::DB* opened = nullptr;
#endif
  rocksdb::Status status = access == OpenMode::ReadOnly ? rocksdb::DB::OpenForReadOnly(options, path, &opened)
                                                        : rocksdb::DB::Open(options, path, &opened);
  db = std::unique_ptr<rocksdb::DB>(std::move(opened));  // NOLINT(performance-move-const-arg)
  if (status.ok()) leave_timer(*db);
  return status;
}

}  // namespace sheaf::storage
