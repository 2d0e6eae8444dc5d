#include "txn/lock_table.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "txn/transaction.h"
#include "txn/wait.h"

namespace sheaf::txn {

struct LockTable::State {
  struct Lock {
    // Whoever waits for the lock waits for its sharers, directly or behind an exclusive request.
    void check_wait(const Interrupt& interrupt) const {
      for (const Transaction* sharer : sharers) interrupt.check_may_wait_for(sharer->caller());
    }

    absl::InlinedVector<const Transaction*, 4> sharers;
    int exclusive_requests = 0;  // Waiting or granted.
    bool exclusive = false;
  };

  bool try_share(const std::string& name, const Transaction* sharer) {
    Lock& lock = locks[name];
    if (lock.exclusive_requests > 0) return false;
    lock.sharers.push_back(sharer);
    return true;
  }

  template <class Change>
  void give_up(const std::string& name, Change change) {
    const auto found = locks.find(name);
    Lock& lock = found->second;
    change(lock);
    if (lock.sharers.empty() && lock.exclusive_requests == 0) locks.erase(found);
    changed.notify_all();
  }

  std::mutex mutex;  // A leaf.
  std::condition_variable changed;
  absl::flat_hash_map<std::string, Lock> locks;  // Only those that someone holds or wants.
};

LockTable::LockTable() : state_(std::make_unique<State>()) {}
LockTable::~LockTable() = default;

bool LockTable::try_share(const std::string& name, const Transaction* sharer) {
  const std::lock_guard guard(state_->mutex);
  return state_->try_share(name, sharer);
}

void LockTable::share(const std::string& name, const Transaction* sharer, const Interrupt& interrupt) {
  std::unique_lock guard(state_->mutex);
  wait_until(state_->changed, guard, interrupt, [&] {
    if (state_->try_share(name, sharer)) return true;
    state_->locks[name].check_wait(interrupt);
    return false;
  });
}

void LockTable::release_shared(const std::string& name, const Transaction* sharer) {
  const std::lock_guard guard(state_->mutex);
  state_->give_up(name, [&](State::Lock& lock) { lock.sharers.erase(std::ranges::find(lock.sharers, sharer)); });
}

void LockTable::take_exclusively(std::span<const std::string> names, const Interrupt& interrupt) {
  std::unique_lock guard(state_->mutex);
  for (const std::string& name : names) ++state_->locks[name].exclusive_requests;
  const auto is_free = [&](const std::string& name) {
    const State::Lock& lock = state_->locks[name];
    lock.check_wait(interrupt);
    return lock.sharers.empty() && !lock.exclusive;
  };
  try {
    wait_until(state_->changed, guard, interrupt, [&] { return std::ranges::all_of(names, is_free); });
  } catch (...) {
    for (const std::string& name : names) state_->give_up(name, [](State::Lock& lock) { --lock.exclusive_requests; });
    throw;
  }
  for (const std::string& name : names) state_->locks[name].exclusive = true;
}

void LockTable::release_exclusive(const std::string& name) {
  const std::lock_guard guard(state_->mutex);
  state_->give_up(name, [](State::Lock& lock) {
    lock.exclusive = false;
    --lock.exclusive_requests;
  });
}

std::vector<std::uint64_t> LockTable::sharer_ids(const std::string& name) const {
  std::vector<std::uint64_t> ids;
  const std::lock_guard guard(state_->mutex);
  if (const auto found = state_->locks.find(name); found != state_->locks.end()) {
    for (const Transaction* sharer : found->second.sharers) ids.push_back(sharer->id());
  }
  return ids;
}

}  // namespace sheaf::txn
