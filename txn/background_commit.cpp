#include "txn/background_commit.h"

namespace sheaf::txn {

BackgroundCommit::~BackgroundCommit() {
  if (const std::unique_ptr<Transaction> written = wait()) written->end_staged();
  const Lock lock(mutex_);
  is_stopping_ = true;
  changed_.notify_all();
}

void BackgroundCommit::follow_with(std::unique_ptr<Transaction> next) {
  const std::unique_ptr<Transaction> written = wait();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (next) start(std::move(next));
  if (written) written->end_staged();
}

void BackgroundCommit::start(std::unique_ptr<Transaction> transaction) noexcept {
  transaction_ = std::move(transaction);
  try {
    if (!thread_) thread_.emplace("sheaf commit", [this] { run(); });
  } catch (const std::exception&) {
    return write();  // A process that can start no more threads may still write.
  }
  {
    const Lock lock(mutex_);
    is_busy_ = true;
  }
  changed_.notify_all();
}

// Returns the transaction that was under way, unless there was none or it has failed.
std::unique_ptr<Transaction> BackgroundCommit::wait() noexcept {
  {
    Lock lock(mutex_);
    while (is_busy_) changed_.wait(lock);
  }
  Engine::count_commits_for_this_thread(std::exchange(commits_, 0));
  if (failure_) transaction_.reset();
  return std::move(transaction_);
}

void BackgroundCommit::write() noexcept try { transaction_->write_staged(); } catch (...) {
  failure_ = std::current_exception();
}

void BackgroundCommit::run() {
  Lock lock(mutex_);
  for (;;) {
    while (!is_busy_ && !is_stopping_) changed_.wait(lock);
    if (!is_busy_) return;
    lock.unlock();
    const std::uint64_t commits_before = Engine::commits_by_this_thread();
    write();
    commits_ = Engine::commits_by_this_thread() - commits_before;
    lock.lock();
    is_busy_ = false;
    changed_.notify_all();
  }
}

}  // namespace sheaf::txn
