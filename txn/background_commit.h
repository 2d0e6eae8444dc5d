#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>

#include "engine/base/mutex.h"
#include "engine/base/thread.h"
#include "txn/transaction.h"

namespace sheaf::txn {

// Writes plain transactions to the store, one at a time, on a thread of its own, so that its owner can prepare the next
// meanwhile. All else stays on the owner's thread, since memory is slow to pass between cores. Each commit counts in
// Engine::commits_by_this_thread() of the owner's thread.
class BackgroundCommit {
 public:
  BackgroundCommit() = default;
  BackgroundCommit(const BackgroundCommit&) = delete;
  BackgroundCommit& operator=(const BackgroundCommit&) = delete;
  ~BackgroundCommit();  // Lets the commit under way end.

  // Waits for the commit under way, if there is one, and throws what that threw. Otherwise it starts the commit of
  // `next`, which is staged or null, and only then ends the transaction before.
  void follow_with(std::unique_ptr<Transaction> next);

  bool is_busy() const { return is_busy_.load(std::memory_order_relaxed); }

 private:
  void run();
  void write() noexcept;
  void start(std::unique_ptr<Transaction> transaction) noexcept;
  std::unique_ptr<Transaction> wait() noexcept;

  // These belong to the thread while `is_busy_`, and otherwise to the owner.
  std::unique_ptr<Transaction> transaction_;
  std::exception_ptr failure_;
  std::uint64_t commits_ = 0;  // That the owner has not counted yet.

  Mutex mutex_;  // A leaf.
  std::condition_variable changed_;
  std::atomic<bool> is_busy_ = false;  // Written under mutex_.
  bool is_stopping_ SHEAF_GUARDED_BY(mutex_) = false;
  std::optional<Thread> thread_;  // It is the last member, so that it is joined first.
};

}  // namespace sheaf::txn
