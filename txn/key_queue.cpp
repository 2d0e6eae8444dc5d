#include "txn/key_queue.h"

#include <algorithm>
#include <vector>

#include "engine/base/assert.h"
#include "engine/base/clock.h"
#include "txn/transaction.h"
#include "txn/wait.h"

namespace sheaf::txn {
namespace {

using Want = KeyRequest::Want;

constexpr std::int64_t ns_per_ms = 1'000'000;

// A plain write holds a key for less time than a thread takes to wake. If each were handed the key in its sleep, all
// writers of a hot key would soon sleep once for each write. So at first it is only woken, and others may slip past.
constexpr std::int64_t overtakable_ns = ns_per_ms;

bool is_same_caller(const Transaction* one, const Transaction* other) {
  return one->caller() != Caller::None && one->caller() == other->caller();
}

}  // namespace

struct KeyQueue::Waiter {
  enum class State { Waiting, Woken, Granted };

  KeyRequest request;
  std::int64_t since_ns;
  std::int64_t heeds_turns_until_ns;
  State state = State::Waiting;
  std::condition_variable changed;
};

struct KeyQueue::WaitList {
  std::vector<Waiter*> waiters;
  const Transaction* turn = nullptr;
  std::int64_t turn_since_ns = 0;
  std::int64_t claimed_since_ns = 0;  // When the current claim began, or 0 if it is older than the wait list.
};

KeyQueue::KeyQueue() = default;
KeyQueue::KeyQueue(KeyQueue&&) noexcept = default;
KeyQueue::~KeyQueue() = default;

KeyQueue::WaitList& KeyQueue::wait_list() {
  if (!wait_list_) wait_list_ = std::make_unique<WaitList>();
  return *wait_list_;
}

std::size_t KeyQueue::waiting() const { return wait_list_ ? wait_list_->waiters.size() : 0; }

bool KeyQueue::is_reserved_for_others(const Transaction* newcomer) const {
  return wait_list_ && wait_list_->turn != newcomer;
}

void KeyQueue::claim(const Transaction* owner) {
  SHEAF_ASSERT(owner_ == nullptr);
  owner_ = owner;
  if (wait_list_) wait_list_->claimed_since_ns = steady_ns();
}

void KeyQueue::grant(const KeyRequest& request) {
  if (request.want != Want::Claim) {
    wait_list().turn = request.transaction;
    wait_list_->turn_since_ns = steady_ns();
  }
  if (request.want != Want::Turn) claim(request.transaction);
}

bool KeyQueue::try_grant(const KeyRequest& request) {
  if (owner_ != nullptr || (wait_list_ && request.want != Want::Claim)) return false;
  grant(request);
  return true;
}

void KeyQueue::release(const Transaction* transaction) {
  if (owner_ == transaction) owner_ = nullptr;
  if (!wait_list_) return;
  if (wait_list_->turn == transaction) wait_list_->turn = nullptr;
  advance();
}

void KeyQueue::advance() {
  std::vector<Waiter*>& waiters = wait_list_->waiters;
  for (auto next = waiters.begin(); owner_ == nullptr && next != waiters.end();) {
    Waiter& waiter = **next;
    const bool is_plain = waiter.request.want == Want::Claim;
    if (!is_plain && wait_list_->turn != nullptr) {
      ++next;
      continue;
    }
    waiter.changed.notify_one();
    if (is_plain && steady_ns() - waiter.since_ns < overtakable_ns) {
      waiter.state = Waiter::State::Woken;
      return;
    }
    waiter.state = Waiter::State::Granted;
    grant(waiter.request);
    next = waiters.erase(next);
  }
  if (waiters.empty() && wait_list_->turn == nullptr) wait_list_.reset();
}

void KeyQueue::leave(const Waiter& waiter) {
  std::erase(wait_list_->waiters, &waiter);
  advance();
}

// Whether the wait is over, with or without a grant.
bool KeyQueue::is_wait_over(Waiter& waiter, const Interrupt& interrupt) {
  KeyRequest& request = waiter.request;
  if (request.queue_timeout_ms == 0 && owner_ != nullptr) interrupt.check_may_wait_for(owner_->caller());
  if (request.queue_timeout_ms > 0) {
    const std::int64_t now = steady_ns();
    // Nothing comes of waiting for a transaction that only this same thread would end.
    const auto has_stalled = [&](const Transaction* holder, std::int64_t since_ns) {
      return holder != nullptr &&
             ((now - since_ns) / ns_per_ms >= request.queue_timeout_ms || is_same_caller(holder, request.transaction));
    };
    if (has_stalled(owner_, std::max(waiter.since_ns, wait_list_->claimed_since_ns))) return true;
    if (now >= waiter.heeds_turns_until_ns) {
      if (request.want == Want::Turn) return true;
      request.want = Want::Claim;
    }
    if (has_stalled(wait_list_->turn, wait_list_->turn_since_ns)) wait_list_->turn = nullptr;
    advance();
  }
  if (waiter.state == Waiter::State::Woken && owner_ == nullptr) {
    waiter.state = Waiter::State::Granted;
    grant(request);
    leave(waiter);
  }
  return waiter.state == Waiter::State::Granted;
}

bool KeyQueue::wait(const KeyRequest& request, std::unique_lock<std::mutex>& lock, const Interrupt& interrupt) {
  if (try_grant(request)) return true;
  const std::int64_t now = steady_ns();
  // Turns may use up half of a time limit, so that they alone never make a request fail.
  const std::optional<std::int64_t> time_left_ms = interrupt.time_left_ms();
  Waiter waiter{.request = request,
                .since_ns = now,
                .heeds_turns_until_ns = time_left_ms ? now + *time_left_ms * ns_per_ms / 2 : INT64_MAX};
  wait_list().waiters.push_back(&waiter);  // If this throws, the holder's release clears the empty wait list.
  // Once granted, a waiter must not touch the queue: its turn may have passed on, and the key been evicted.
  const auto is_granted = [&] { return waiter.state == Waiter::State::Granted; };
  try {
    wait_until(waiter.changed, lock, interrupt, [&] { return is_granted() || is_wait_over(waiter, interrupt); });
  } catch (...) {
    leave(waiter);
    throw;
  }
  if (!is_granted()) leave(waiter);
  return is_granted();
}

}  // namespace sheaf::txn
