#include "txn/lock_table.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "txn/wait.h"

namespace sheaf::txn {

struct LockTable::State {
  struct Lock {
    int sharers = 0;
    int exclusive_requests = 0;  // Waiting or granted.
    bool exclusive = false;
  };

  bool try_share(const std::string& name) {
    Lock& lock = locks[name];
    if (lock.exclusive_requests > 0) return false;
    ++lock.sharers;
    return true;
  }

  template <class Change>
  void give_up(const std::string& name, Change change) {
    const auto found = locks.find(name);
    Lock& lock = found->second;
    change(lock);
    if (lock.sharers == 0 && lock.exclusive_requests == 0) locks.erase(found);
    changed.notify_all();
  }

  std::mutex mutex;  // A leaf.
  std::condition_variable changed;
  absl::flat_hash_map<std::string, Lock> locks;  // Only those that someone holds or wants.
};

LockTable::LockTable() : state_(std::make_unique<State>()) {}
LockTable::~LockTable() = default;

bool LockTable::try_share(const std::string& name) {
  const std::lock_guard guard(state_->mutex);
  return state_->try_share(name);
}

void LockTable::share(const std::string& name, const Interrupt& interrupt) {
  std::unique_lock guard(state_->mutex);
  wait_until(state_->changed, guard, interrupt, [&] { return state_->try_share(name); });
}

void LockTable::release_shared(const std::string& name) {
  const std::lock_guard guard(state_->mutex);
  state_->give_up(name, [](State::Lock& lock) { --lock.sharers; });
}

void LockTable::take_exclusively(std::span<const std::string> names, const Interrupt& interrupt) {
  std::unique_lock guard(state_->mutex);
  for (const std::string& name : names) ++state_->locks[name].exclusive_requests;
  const auto is_free = [&](const std::string& name) {
    const State::Lock& lock = state_->locks[name];
    return lock.sharers == 0 && !lock.exclusive;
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

}  // namespace sheaf::txn
