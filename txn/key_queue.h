#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "engine/base/interrupt.h"

namespace sheaf::txn {

class Transaction;

// What a transaction asks of a key. It holds no claim, lock or turn while it waits, so waits cannot form a cycle.
struct KeyRequest {
  enum class Want {
    Claim,         // A plain write wants the claim. It ignores turns, and waits for as long as it takes.
    Turn,          // A transaction wants a turn before it takes its snapshot.
    TurnAndClaim,  // A transaction whose first statement met a conflict wants both.
  };

  const Transaction* transaction;
  Want want;
  // How long to wait for a claim that stays with one holder, or for another transaction's turn.
  std::int64_t queue_timeout_ms = 0;
};

// Who has one key, and who waits for it, first come first served. Every call needs the mutex of the key's shard.
//
// A claim is the sole right to write the key. A turn is only a courtesy: it holds the other transactions of the queue
// back, so that its holder can read the key and still find it unchanged when it writes. Nothing fails because of a
// turn, and one that outlasts a waiter's queue timeout passes on.
//
// Invariant: whenever the key is unclaimed, the first waiter that could have it has been given it or been woken.
class KeyQueue {
 public:
  KeyQueue();
  KeyQueue(KeyQueue&&) noexcept;
  ~KeyQueue();

  const Transaction* owner() const { return owner_; }
  bool is_unused() const { return owner_ == nullptr && !wait_list_; }
  std::size_t waiting() const;
  // Whether `newcomer` would jump the queue by claiming the key now.
  bool is_reserved_for_others(const Transaction* newcomer) const;

  void claim(const Transaction* owner);  // Gives the claim to `owner`. The key must be unclaimed.

  // Grants the request if it would not have to wait, and returns whether it did.
  bool try_grant(const KeyRequest& request);
  // Waits until the request is granted. Returns false if its queue timeout passes first. Throws what `interrupt` does.
  bool wait(const KeyRequest& request, std::unique_lock<std::mutex>& lock, const Interrupt& interrupt);

  // Ends the transaction's claim and its turn, whichever it has.
  void release(const Transaction* transaction);

 private:
  struct Waiter;
  struct WaitList;

  WaitList& wait_list();
  void grant(const KeyRequest& request);
  void advance();
  bool is_wait_over(Waiter& waiter, const Interrupt& interrupt);
  void leave(const Waiter& waiter);

  const Transaction* owner_ = nullptr;
  std::unique_ptr<WaitList>
      wait_list_;  // The list exists only while someone waits or has a turn, as most keys never need one.
};

}  // namespace sheaf::txn
