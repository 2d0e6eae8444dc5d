#include "txn/lock_table.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <unordered_map>

#include "engine/base/assert.h"
#include "engine/base/mutex.h"
#include "txn/transaction.h"
#include "txn/wait.h"

namespace sheaf::txn {

struct LockTable::State {
  // Tickets count up as locks are granted.
  struct Sharer {
    const Transaction* transaction;
    std::uint64_t ticket;
  };

  struct Holders {
    // Whoever waits for the lock waits for its sharers, directly or behind an exclusive request.
    void check_wait(const Interrupt& interrupt) const {
      for (const Sharer& sharer : sharers) interrupt.check_may_wait_for(sharer.transaction->caller());
    }

    absl::InlinedVector<Sharer, 4> sharers;
    int exclusive_requests = 0;          // The number of exclusive requests, waiting or granted.
    std::uint64_t exclusive_ticket = 0;  // The ticket is 0 unless the lock is held exclusively.
  };

  bool try_share(const std::string& name, const Transaction* sharer) SHEAF_REQUIRES(mutex) {
    Holders& lock = locks[name];
    if (lock.exclusive_requests > 0) return false;
    lock.sharers.push_back({sharer, ++last_ticket});
    return true;
  }

  template <class Change>
  void give_up(const std::string& name, Change change) SHEAF_REQUIRES(mutex) {
    const auto found = locks.find(name);
    SHEAF_ASSERT(found != locks.end());
    Holders& lock = found->second;
    change(lock);
    if (lock.sharers.empty() && lock.exclusive_requests == 0) locks.erase(found);
    changed.notify_all();
  }

  Mutex mutex;  // The mutex is a leaf.
  std::condition_variable changed;
  // Has only the locks that someone holds or wants.
  std::unordered_map<std::string, Holders> locks SHEAF_GUARDED_BY(mutex);
  std::uint64_t last_ticket SHEAF_GUARDED_BY(mutex) = 0;
};

LockTable::LockTable() : state_(std::make_unique<State>()) {}
LockTable::~LockTable() = default;

bool LockTable::try_share(const std::string& name, const Transaction* sharer) {
  const Lock guard(state_->mutex);
  return state_->try_share(name, sharer);
}

void LockTable::share(const std::string& name, const Transaction* sharer, const Interrupt& interrupt) {
  Lock guard(state_->mutex);
  wait_until(state_->changed, guard, interrupt, [&]() SHEAF_REQUIRES(state_->mutex) {
    if (state_->try_share(name, sharer)) return true;
    state_->locks[name].check_wait(interrupt);
    return false;
  });
}

void LockTable::release_shared(const std::string& name, const Transaction* sharer) {
  const Lock guard(state_->mutex);
  state_->give_up(name, [&](State::Holders& lock) {
    const auto found = std::ranges::find(lock.sharers, sharer, &State::Sharer::transaction);
    SHEAF_ASSERT(found != lock.sharers.end() && lock.exclusive_ticket == 0);
    lock.sharers.erase(found);
  });
}

void LockTable::take_exclusively(std::span<const std::string> names, const Interrupt& interrupt) {
  Lock guard(state_->mutex);
  const auto is_free = [&](const std::string& name) SHEAF_REQUIRES(state_->mutex) {
    const State::Holders& lock = state_->locks[name];
    lock.check_wait(interrupt);
    return lock.sharers.empty() && lock.exclusive_ticket == 0;
  };
  std::size_t requested = 0;
  try {
    for (; requested < names.size(); ++requested) ++state_->locks[names[requested]].exclusive_requests;
    wait_until(state_->changed, guard, interrupt, [&] { return std::ranges::all_of(names, is_free); });
  } catch (...) {
    for (const std::string& name : names.first(requested))
      state_->give_up(name, [](State::Holders& lock) { --lock.exclusive_requests; });
    throw;
  }
  for (const std::string& name : names) state_->locks[name].exclusive_ticket = ++state_->last_ticket;
}

void LockTable::release_exclusive(const std::string& name) {
  const Lock guard(state_->mutex);
  state_->give_up(name, [](State::Holders& lock) {
    SHEAF_ASSERT(lock.exclusive_ticket != 0 && lock.sharers.empty());
    lock.exclusive_ticket = 0;
    --lock.exclusive_requests;
  });
}

void LockTable::wait_for_present_holders(const Interrupt& interrupt) {
  Lock guard(state_->mutex);
  const std::uint64_t last_present = state_->last_ticket;
  wait_until(state_->changed, guard, interrupt, [&]() SHEAF_REQUIRES(state_->mutex) {
    bool have_gone = true;
    for (const auto& [name, lock] : state_->locks) {
      if (lock.exclusive_ticket != 0 && lock.exclusive_ticket <= last_present) have_gone = false;
      for (const State::Sharer& sharer : lock.sharers) {
        if (sharer.ticket > last_present) continue;
        interrupt.check_may_wait_for(sharer.transaction->caller());
        have_gone = false;
      }
    }
    return have_gone;
  });
}

std::vector<std::uint64_t> LockTable::sharer_ids(const std::string& name) const {
  std::vector<std::uint64_t> ids;
  const Lock guard(state_->mutex);
  if (const auto found = state_->locks.find(name); found != state_->locks.end()) {
    for (const State::Sharer& sharer : found->second.sharers) ids.push_back(sharer.transaction->id());
  }
  return ids;
}

}  // namespace sheaf::txn
