#include "engine/storage/workers.h"

#include <algorithm>

#include "engine/storage/health.h"
#include "engine/storage/memory_reserve.h"

namespace sheaf::storage {
namespace {

thread_local Workers::Role role = Workers::Role::None;

}  // namespace

Workers::Role Workers::role_of_this_thread() { return role; }

Workers::Workers(std::unique_ptr<rocksdb::Env> files, Health& health)
    : EnvWrapper(files.get()), files_(std::move(files)), health_(health) {
  // Otherwise every file operation would take a detour through Env's older interface.
  file_system_ = files_->GetFileSystem();
  system_clock_ = files_->GetSystemClock();
  try {
    flusher_ = Thread("sheaf flush", [this] { work(HIGH); });
    compactor_ = Thread("sheaf compact", [this] { work(LOW); });
  } catch (...) {
    stop();
    throw;
  }
}

Workers::~Workers() { stop(); }

void Workers::stop() {
  const Lock lock(mutex_);
  is_stopping_ = true;
  changed_.notify_all();
}

bool Workers::is_busy() const {
  const Lock lock(mutex_);
  return running_ > 0 || !std::ranges::all_of(queues_, &std::deque<Job>::empty);
}

void Workers::set_paused(bool is_paused) {
  const Lock lock(mutex_);
  is_paused_ = is_paused;
  changed_.notify_all();
}

bool Workers::is_running_a_job() const {
  const Lock lock(mutex_);
  return running_ > 0;
}

void Workers::Schedule(void (*run)(void*), void* argument, Priority priority, void* tag, void (*cancel)(void*)) {
  const Lock lock(mutex_);
  queues_[queue_of(priority)].push_back({.run = run, .cancel = cancel, .argument = argument, .tag = tag});
  changed_.notify_all();
}

int Workers::UnSchedule(void* tag, Priority priority) {
  if (GetBackgroundThreads(priority) == 0) return 0;
  for (int count = 0;; ++count) {
    Lock lock(mutex_);
    std::deque<Job>& queue = queues_[queue_of(priority)];
    const auto found = std::ranges::find(queue, tag, &Job::tag);
    if (found == queue.end()) return count;
    const Job job = *found;
    queue.erase(found);
    lock.unlock();
    if (job.cancel != nullptr) job.cancel(job.argument);
  }
}

unsigned int Workers::GetThreadPoolQueueLen(Priority priority) const {
  const Lock lock(mutex_);
  return queues_[queue_of(priority)].size();
}

void Workers::work(Priority priority) {
  role = priority == HIGH ? Role::Flush : Role::Compaction;
  Lock lock(mutex_);
  std::deque<Job>& queue = queues_[queue_of(priority)];
  for (;;) {
    while ((queue.empty() || is_paused_) && !is_stopping_) changed_.wait(lock);
    if (queue.empty()) return;
    const Job job = queue.front();
    queue.pop_front();
    ++running_;
    lock.unlock();
    try {
      const InsideRocksDB inside;
      job.run(job.argument);
    } catch (const std::exception&) {
      health_.abandon();
    }
    lock.lock();
    --running_;
  }
}

}  // namespace sheaf::storage
