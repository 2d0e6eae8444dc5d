#pragma once

#include <rocksdb/env.h>

#include <array>
#include <condition_variable>
#include <deque>

#include "engine/base/mutex.h"
#include "engine/base/thread.h"

namespace sheaf::storage {

class Health;

// The Env that RocksDB is given: the files of another, with one thread for flushes and one for compactions. RocksDB's
// own pools are static, so a child of fork() would wait for threads that it does not have. Thread-safe.
class Workers final : public rocksdb::EnvWrapper {
 public:
  enum class Role { None, Flush, Compaction };

  static Role role_of_this_thread();

  // `health` is told if a job throws. It outlives this object, and RocksDB is closed before this is destroyed.
  Workers(std::unique_ptr<rocksdb::Env> files, Health& health);
  ~Workers() override;

  bool is_busy() const;  // Whether a job is running or waiting.

  // While they are paused, the threads start no job. One that is running goes on.
  void set_paused(bool is_paused);
  bool is_running_a_job() const;

  const char* Name() const override { return "SheafWorkers"; }
  void Schedule(void (*run)(void*), void* argument, Priority priority, void* tag, void (*cancel)(void*)) override;
  int UnSchedule(void* tag, Priority priority) override;
  unsigned int GetThreadPoolQueueLen(Priority priority) const override;
  int GetBackgroundThreads(Priority priority) override { return priority == HIGH || priority == LOW ? 1 : 0; }
  void SetBackgroundThreads(int /*count*/, Priority /*priority*/) override {}
  void IncBackgroundThreadsIfNeeded(int /*count*/, Priority /*priority*/) override {}

 private:
  struct Job {
    void (*run)(void*);
    void (*cancel)(void*);  // May be null.
    void* argument;
    void* tag;
  };

  static std::size_t queue_of(Priority priority) { return priority == HIGH ? 0 : 1; }

  void work(Priority priority);
  void stop();

  const std::unique_ptr<rocksdb::Env> files_;
  Health& health_;
  mutable Mutex mutex_;  // A leaf.
  std::condition_variable changed_;
  std::array<std::deque<Job>, 2> queues_ SHEAF_GUARDED_BY(mutex_);
  int running_ SHEAF_GUARDED_BY(mutex_) = 0;
  bool is_paused_ SHEAF_GUARDED_BY(mutex_) = false;
  bool is_stopping_ SHEAF_GUARDED_BY(mutex_) = false;
  Thread flusher_;
  Thread compactor_;
};

}  // namespace sheaf::storage
