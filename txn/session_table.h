#pragma once

#include <memory>
#include <vector>

#include "txn/session.h"

namespace sheaf::txn {

// The sessions that have used a transaction number. Thread-safe. Times are on the steady clock.
//
// The table is a cache of the sessions' stored records. When it is full it evicts an idle session and leaves the
// records in the store, from which the session is loaded if it returns. So eviction, like a restart, never lets a
// retried write be applied twice.
class SessionTable {
  struct Slot;

 public:
  // Grants the sole use of one session. Move-only; its destructor gives the session back.
  class Checkout {
   public:
    Checkout() = default;
    Checkout(SessionTable& table, Slot& slot) : slot_(&slot, {&table}) {}

    Session* get() const;  // Null for an empty Checkout.

   private:
    friend class SessionTable;

    struct CheckIn {
      void operator()(Slot* slot) const { table->check_in(*slot); }
      SessionTable* table;
    };

    std::unique_ptr<Slot, CheckIn> slot_;
  };

  explicit SessionTable(Engine& engine);
  ~SessionTable();

  // Waits for the session's running request, if it has one. `interrupt` outlives the Checkout, and kill() triggers it.
  // At most `max_sessions` stay in memory. Throws TooManyLogicalSessions if that many are running a request or have a
  // transaction open.
  Checkout check_out(const SessionId& id, Interrupt& interrupt, std::size_t max_sessions = SIZE_MAX);

  // Stops the running request and aborts the open transaction. The session itself goes on.
  void kill(const SessionId& id);
  void kill_where(const std::function<bool(const SessionId&)>& should_kill);

  // Kills a session, and lets the next expire() forget it.
  void end(const SessionId& id);
  void refresh(const SessionId& id);

  // Aborts the transactions begun before `begun_before_ms`, and forgets the sessions unused since `idle_since_ms`. A
  // session that is only in the store is kept for up to twice as long. Only one thread runs this at a time.
  void expire(std::int64_t begun_before_ms, std::int64_t idle_since_ms);

  std::size_t size() const;  // The number of sessions in memory.
  const TransactionCounts& counts() const { return counts_; }

  struct Listed {
    SessionId session;
    std::int64_t used_ms;
  };
  std::vector<Listed> list() const;  // Those in memory that have not been ended.

  // An open transaction as its latest statement left it. One whose first statement is still running is not listed.
  struct OpenTransaction {
    SessionId session;
    std::int64_t number;
    std::uint64_t id;
    bool is_serializable;
    std::size_t written_bytes;
    std::int64_t began_ms;
  };

  std::vector<OpenTransaction> open_transactions() const;
  // Does as kill() for the transaction with this id, if it is listed and belongs to `owner`, where one is given.
  // Returns whether it did.
  bool kill_transaction(std::uint64_t id, std::optional<std::uint64_t> owner);

 private:
  struct State;

  void check_in(Slot& slot);
  void sweep_stored(std::int64_t idle_since_ms);
  void discard(std::vector<Checkout>& checkouts);

  Engine& engine_;
  TransactionCounts counts_;
  std::unique_ptr<State> state_;
};

}  // namespace sheaf::txn
