#include "txn/session_table.h"

#include <absl/container/node_hash_map.h>

#include <limits>

#include "engine/clock.h"
#include "engine/fail.h"
#include "txn/wait.h"

namespace sheaf::txn {

// `session` belongs to the holder, or to whoever has the table's mutex while there is none. The mutex guards the rest.
struct SessionTable::Slot {
  Slot(Engine& engine, const SessionId& id, TransactionCounts& counts) : session(engine, id, counts) {}

  void kill(ErrorCode reason) {
    if (holder != nullptr) {
      holder->trigger(reason);
      killed = true;
    } else {
      session.abort_transaction();
      open.reset();
    }
  }

  void note_transaction() {
    const Transaction* transaction = session.transaction().get();
    if (transaction == nullptr) return open.reset();
    open = {.session = session.id(),
            .number = session.number(),
            .id = transaction->id(),
            .is_serializable = transaction->is_serializable(),
            .written_bytes = transaction->written_bytes(),
            .began_ms = session.open_since_ms()};
  }

  Session session;
  std::optional<OpenTransaction> open;
  Interrupt* holder = nullptr;
  bool killed = false;  // While it was held: check_in() aborts the transaction.
  std::int64_t used_ms = steady_ms();
};

struct SessionTable::State {
  template <class Action>
  void with_slot(const SessionId& id, Action action) {
    const std::lock_guard lock(mutex);
    if (const auto found = slots.find(id); found != slots.end()) action(found->second);
  }

  std::mutex mutex;
  std::condition_variable checked_in;
  absl::node_hash_map<SessionId, Slot> slots;
};

Session* SessionTable::Checkout::get() const { return slot_ ? &slot_->session : nullptr; }

SessionTable::SessionTable(Engine& engine) : engine_(engine), state_(std::make_unique<State>()) {
  for (const SessionId& id : Session::stored_ids(engine)) {
    state_->slots.try_emplace(id, engine, id, counts_).first->second.session.recover();
  }
}

SessionTable::~SessionTable() = default;

SessionTable::Checkout SessionTable::check_out(const SessionId& id, Interrupt& interrupt, std::size_t max_sessions) {
  std::unique_lock lock(state_->mutex);
  if (state_->slots.size() >= max_sessions && !state_->slots.contains(id)) {
    fail(ErrorCode::TooManyLogicalSessions, "there are {} sessions already: end some, or raise maxSessions",
         max_sessions);
  }
  Slot* slot = nullptr;
  // Found again after each wait, in which expire() may have forgotten it.
  wait_until(state_->checked_in, lock, interrupt, [&] {
    slot = &state_->slots.try_emplace(id, engine_, id, counts_).first->second;
    return slot->holder == nullptr;
  });
  slot->holder = &interrupt;
  slot->used_ms = steady_ms();
  return {*this, *slot};
}

void SessionTable::check_in(Slot& slot) {
  {
    const std::lock_guard lock(state_->mutex);
    if (std::exchange(slot.killed, false)) slot.session.abort_transaction();
    slot.note_transaction();
    slot.holder = nullptr;
  }
  state_->checked_in.notify_all();
}

void SessionTable::kill(const SessionId& id) {
  state_->with_slot(id, [](Slot& slot) { slot.kill(ErrorCode::Interrupted); });
}

void SessionTable::kill_where(const std::function<bool(const SessionId&)>& doomed) {
  const std::lock_guard lock(state_->mutex);
  for (auto& [id, slot] : state_->slots) {
    if (doomed(id)) slot.kill(ErrorCode::Interrupted);
  }
}

void SessionTable::end(const SessionId& id) {
  state_->with_slot(id, [](Slot& slot) {
    slot.kill(ErrorCode::Interrupted);
    slot.used_ms = std::numeric_limits<std::int64_t>::min();
  });
}

void SessionTable::refresh(const SessionId& id) {
  state_->with_slot(id, [](Slot& slot) { slot.used_ms = steady_ms(); });
}

void SessionTable::expire(std::int64_t begun_before_ms, std::int64_t idle_since_ms) {
  Interrupt holder;
  std::vector<Checkout> idle;
  {
    const std::lock_guard lock(state_->mutex);
    for (auto& [id, slot] : state_->slots) {
      if (slot.session.open_since_ms() < begun_before_ms && !slot.killed) {
        slot.kill(ErrorCode::TransactionExceededLifetimeLimitSeconds);
        ++counts_.expired;
      }
      if (slot.holder != nullptr || slot.used_ms >= idle_since_ms) continue;
      slot.holder = &holder;
      idle.emplace_back(*this, slot);
    }
  }
  if (idle.empty()) return;

  // The sessions are held meanwhile, so none can write a new record that this would erase.
  Transaction eraser(engine_);
  for (const Checkout& checkout : idle) checkout.get()->erase_records(eraser);
  eraser.commit();

  const std::lock_guard lock(state_->mutex);
  for (Checkout& checkout : idle) state_->slots.erase(SessionId(checkout.slot_.release()->session.id()));
}

std::vector<SessionTable::OpenTransaction> SessionTable::open_transactions() const {
  std::vector<OpenTransaction> open;
  const std::lock_guard lock(state_->mutex);
  for (const auto& [id, slot] : state_->slots) {
    if (slot.open) open.push_back(*slot.open);
  }
  return open;
}

bool SessionTable::kill_transaction(std::uint64_t id, std::optional<std::uint64_t> owner) {
  const std::lock_guard lock(state_->mutex);
  for (auto& [session, slot] : state_->slots) {
    if (!slot.open || slot.open->id != id || owner.value_or(session.owner) != session.owner) continue;
    slot.kill(ErrorCode::Interrupted);
    return true;
  }
  return false;
}

std::size_t SessionTable::size() const {
  const std::lock_guard lock(state_->mutex);
  return state_->slots.size();
}

}  // namespace sheaf::txn
