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
    Claim,         // A plain write. It ignores turns, and waits for as long as it takes.
    Turn,          // A transaction before its snapshot.
    TurnAndClaim,  // A transaction whose first statement met a conflict.
  };

  const Transaction* transaction;
  Want want;
  std::int64_t patience_ms = 0;  // For a claim that stays in one hand, and for another's turn.
};

// Who has one key, and who waits for it, first come first served. Every call needs the mutex of the key's shard.
//
// A claim is the sole right to write the key. A turn is only a courtesy: it holds the other transactions of the queue
// back, so that its holder can read the key and still find it unchanged when it writes. Nothing fails because of a
// turn, and one that outlasts the patience of a waiter passes on.
//
// Invariant: whenever the key is unclaimed, the first waiter that could have it has been given it or been woken.
class KeyQueue {
 public:
  KeyQueue();
  KeyQueue(KeyQueue&&) noexcept;
  ~KeyQueue();

  const Transaction* owner() const { return owner_; }
  bool is_unused() const { return owner_ == nullptr && !line_; }
  std::size_t waiting() const;
  // Whether a newcomer would be pushing in.
  bool is_reserved_for_others(const Transaction* newcomer) const;

  void claim(const Transaction* owner);  // The key is unclaimed.

  // Grants a request that would not have to wait.
  bool try_grant(const KeyRequest& request);
  // False if the request ran out of patience. Throws what `interrupt` does.
  bool wait(const KeyRequest& request, std::unique_lock<std::mutex>& lock, const Interrupt& interrupt);

  // Ends the transaction's claim and its turn, whichever it has.
  void release(const Transaction* transaction);

 private:
  struct Waiter;
  struct Line;

  Line& line();
  void grant(const KeyRequest& request);
  void advance();
  bool is_settled(Waiter& waiter, const Interrupt& interrupt);
  void leave(const Waiter& waiter);

  const Transaction* owner_ = nullptr;
  std::unique_ptr<Line> line_;  // Only while someone waits or has a turn, as most keys never need one.
};

}  // namespace sheaf::txn
