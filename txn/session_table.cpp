#include "txn/session_table.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <limits>
#include <list>
#include <unordered_map>

#include "engine/base/assert.h"
#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/mutex.h"
#include "txn/key_space.h"
#include "txn/wait.h"

namespace sheaf::txn {
namespace {

// A sweep marks a session with the record of a statement that no write has. Like any record, it is ignored once the
// session has moved on to a higher number.
constexpr std::uint32_t mark_statement = std::numeric_limits<std::uint32_t>::max();
constexpr std::int64_t ended_ms = std::numeric_limits<std::int64_t>::min();  // As a time of last use.
constexpr std::size_t sessions_swept_at_once = 4096;

bool has_session_records(Engine& engine) {
  Transaction reader(engine);
  const auto has_any = [&](KeySpace space) {
    return reader.scan(storage::KeyRange::with_prefix(make_key(space))).next();
  };
  return has_any(KeySpace::Session) || has_any(KeySpace::OwnedSession);
}

}  // namespace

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

  void load() {
    if (needs_loading) session.recover();
    needs_loading = false;
  }

  bool is_marked() const { return session.earlier_outcome(mark_statement) != nullptr; }

  // A marked session that has come back to retry stays, or the next sweep would take it for unused.
  bool is_evictable() const { return holder == nullptr && !open && !is_marked() && !session.is_in_doubt(); }

  Session session;
  bool needs_loading = false;  // Like `session`, this flag belongs to the holder.
  std::optional<OpenTransaction> open;
  Interrupt* holder = nullptr;
  bool killed = false;  // Whether the session was killed while it was held. check_in() then aborts the transaction.
  bool is_being_swept = false;
  std::int64_t used_ms = steady_ms();
  std::list<Slot*>::iterator place;  // The slot's position in State::by_use.
};

struct SessionTable::State {
  template <class Action>
  void with_slot(const SessionId& id, Action action) {
    const Lock lock(mutex);
    if (const auto found = slots.find(id); found != slots.end()) action(found->second);
  }

  Slot& add(Engine& engine, const SessionId& id, TransactionCounts& counts) SHEAF_REQUIRES(mutex) {
    std::list<Slot*> place(1);  // The list node is allocated first, so that a failure leaves nothing half done.
    Slot& slot = slots.try_emplace(id, engine, id, counts).first->second;
    slot.needs_loading = has_stored_sessions;
    slot.place = place.begin();
    *slot.place = &slot;
    by_use.splice(by_use.end(), place);
    return slot;
  }

  void erase(Slot& slot) SHEAF_REQUIRES(mutex) {
    end_sweep(slot);
    by_use.erase(slot.place);
    slots.erase(SessionId(slot.session.id()));
  }

  void end_sweep(Slot& slot) SHEAF_REQUIRES(mutex) {
    slots_being_swept -= std::exchange(slot.is_being_swept, false) ? 1 : 0;
  }

  void move_to_back(const Slot& slot) SHEAF_REQUIRES(mutex) { by_use.splice(by_use.end(), by_use, slot.place); }

  // Evicts the idle sessions that were used longest ago, until one more fits.
  void make_room(std::size_t max_sessions) SHEAF_REQUIRES(mutex) {
    for (std::size_t unseen = slots.size(); slots.size() - slots_being_swept >= max_sessions; --unseen) {
      if (unseen == 0) {
        fail(ErrorCode::TooManyLogicalSessions,
             "{} sessions have a request running or a transaction open: end some, or raise maxSessions", max_sessions);
      }
      Slot& oldest = *by_use.front();
      if (oldest.is_evictable()) {
        has_stored_sessions = true;
        erase(oldest);
      } else {
        move_to_back(oldest);
      }
    }
  }

  Mutex mutex;
  std::condition_variable checked_in;
  std::unordered_map<SessionId, Slot, absl::Hash<SessionId>> slots SHEAF_GUARDED_BY(mutex);
  std::list<Slot*> by_use SHEAF_GUARDED_BY(mutex);  // Every slot, the least recently used first.
  // Slots that are being swept do not count against the limit.
  std::size_t slots_being_swept SHEAF_GUARDED_BY(mutex) = 0;
  // Whether the store may have records of a session that is not in memory. Set under the mutex, and never cleared.
  std::atomic<bool> has_stored_sessions = false;

  Mutex expiry_mutex;  // Held throughout expire(), and taken before `mutex`.
  std::vector<SessionId> unswept SHEAF_GUARDED_BY(expiry_mutex);
  std::int64_t swept_ms SHEAF_GUARDED_BY(expiry_mutex) = steady_ms();
};

Session* SessionTable::Checkout::get() const { return slot_ ? &slot_->session : nullptr; }

SessionTable::SessionTable(Engine& engine) : engine_(engine), state_(std::make_unique<State>()) {
  state_->has_stored_sessions = has_session_records(engine);
}

SessionTable::~SessionTable() = default;

SessionTable::Checkout SessionTable::check_out(const SessionId& id, Interrupt& interrupt, std::size_t max_sessions) {
  Lock lock(state_->mutex);
  Slot* slot = nullptr;
  // The slot is looked up again after each wait, in which it may have been evicted or forgotten.
  wait_until(state_->checked_in, lock, interrupt, [&]() SHEAF_REQUIRES(state_->mutex) {
    const auto found = state_->slots.find(id);
    if (found == state_->slots.end()) state_->make_room(max_sessions);
    slot = found != state_->slots.end() ? &found->second : &state_->add(engine_, id, counts_);
    return slot->holder == nullptr;
  });
  slot->holder = &interrupt;
  slot->used_ms = steady_ms();
  state_->move_to_back(*slot);
  lock.unlock();

  Checkout checkout(*this, *slot);
  slot->load();
  return checkout;
}

void SessionTable::check_in(Slot& slot) {
  {
    const Lock lock(state_->mutex);
    SHEAF_ASSERT(slot.holder != nullptr);
    if (std::exchange(slot.killed, false)) slot.session.abort_transaction();
    slot.note_transaction();
    state_->end_sweep(slot);
    slot.holder = nullptr;
  }
  state_->checked_in.notify_all();
}

void SessionTable::kill(const SessionId& id) {
  state_->with_slot(id, [](Slot& slot) { slot.kill(ErrorCode::Interrupted); });
}

void SessionTable::kill_where(const std::function<bool(const SessionId&)>& should_kill) {
  const Lock lock(state_->mutex);
  for (auto& [id, slot] : state_->slots) {
    if (should_kill(id)) slot.kill(ErrorCode::Interrupted);
  }
}

void SessionTable::end(const SessionId& id) {
  state_->with_slot(id, [](Slot& slot) {
    slot.kill(ErrorCode::Interrupted);
    slot.used_ms = ended_ms;
  });
}

void SessionTable::refresh(const SessionId& id) {
  state_->with_slot(id, [this](Slot& slot) {
    state_->mutex.assume_held();
    slot.used_ms = steady_ms();
    state_->move_to_back(slot);
  });
}

void SessionTable::expire(std::int64_t begun_before_ms, std::int64_t idle_since_ms) {
  const Lock expiring(state_->expiry_mutex);
  Interrupt holder;
  std::vector<Checkout> idle;
  {
    const Lock lock(state_->mutex);
    for (auto& [id, slot] : state_->slots) {
      if (slot.session.open_since_ms() < begun_before_ms && !slot.killed) {
        slot.kill(ErrorCode::TransactionExceededLifetimeLimitSeconds);
        ++counts_.expired;
      }
      if (slot.holder != nullptr || slot.used_ms >= idle_since_ms || engine_.write_gate().is_closed()) continue;
      idle.emplace_back(*this, slot);
      slot.holder = &holder;
    }
  }
  if (!idle.empty()) {
    // The sessions are held meanwhile, so none can write a new record that this would erase.
    Transaction eraser(engine_);
    for (const Checkout& checkout : idle) checkout.get()->erase_records(eraser);
    eraser.commit();
    discard(idle);
  }
  if (!engine_.write_gate().is_closed()) sweep_stored(idle_since_ms);
}

// A session that is only in the store has no time of last use. So a sweep marks it, and the next, a whole timeout
// later, erases it if it has written nothing since. Each call does a part of one sweep.
void SessionTable::sweep_stored(std::int64_t idle_since_ms) {
  state_->expiry_mutex.assume_held();
  std::vector<SessionId>& unswept = state_->unswept;
  if (unswept.empty()) {
    if (!state_->has_stored_sessions || state_->swept_ms >= idle_since_ms) return;
    unswept = Session::stored_ids(engine_);
  }
  // A part that fails, as on a full disk, is left to the next sweep.
  const std::size_t remaining = unswept.size() - std::min(unswept.size(), sessions_swept_at_once);
  const std::vector<SessionId> part(unswept.begin() + static_cast<std::ptrdiff_t>(remaining), unswept.end());
  unswept.resize(remaining);
  if (unswept.empty()) unswept.shrink_to_fit();
  state_->swept_ms = steady_ms();

  Interrupt holder;
  std::vector<Checkout> held;
  held.reserve(part.size());
  {
    const Lock lock(state_->mutex);
    for (const SessionId& id : part) {
      if (state_->slots.contains(id)) continue;
      Slot& slot = state_->add(engine_, id, counts_);
      slot.holder = &holder;
      slot.is_being_swept = true;
      ++state_->slots_being_swept;
      held.emplace_back(*this, slot);
    }
  }

  Transaction writer(engine_);
  for (const Checkout& checkout : held) {
    Slot& slot = *checkout.slot_;
    slot.load();
    if (slot.is_marked()) {
      slot.session.erase_records(writer);
    } else if (slot.session.number() >= 0) {
      slot.session.record_outcome(writer, mark_statement, 1, {});
    }
  }
  writer.commit();
  discard(held);
  state_->swept_ms = steady_ms();  // The next sweep comes a whole timeout after the last mark.
}

// Takes held sessions out of memory.
void SessionTable::discard(std::vector<Checkout>& checkouts) {
  {
    const Lock lock(state_->mutex);
    for (Checkout& checkout : checkouts) state_->erase(*checkout.slot_.release());
  }
  state_->checked_in.notify_all();
}

std::vector<SessionTable::Listed> SessionTable::list() const {
  std::vector<Listed> listed;
  const Lock lock(state_->mutex);
  for (const Slot* slot : state_->by_use) {
    if (!slot->is_being_swept && slot->used_ms != ended_ms) listed.push_back({slot->session.id(), slot->used_ms});
  }
  return listed;
}

std::vector<SessionTable::OpenTransaction> SessionTable::open_transactions() const {
  std::vector<OpenTransaction> open;
  const Lock lock(state_->mutex);
  for (const auto& [id, slot] : state_->slots) {
    if (slot.open) open.push_back(*slot.open);
  }
  return open;
}

bool SessionTable::kill_transaction(std::uint64_t id, std::optional<std::uint64_t> owner) {
  const Lock lock(state_->mutex);
  for (auto& [session, slot] : state_->slots) {
    if (!slot.open || slot.open->id != id || owner.value_or(session.owner) != session.owner) continue;
    slot.kill(ErrorCode::Interrupted);
    return true;
  }
  return false;
}

std::size_t SessionTable::size() const {
  const Lock lock(state_->mutex);
  return state_->slots.size() - state_->slots_being_swept;
}

}  // namespace sheaf::txn
