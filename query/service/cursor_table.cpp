#include "query/service/cursor_table.h"

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/random.h"
#include "query/service/changes/change_stream.h"

namespace sheaf::query {
namespace {

// Random, so that a client that outlives a restart cannot meet another's cursor. Above 2^53, so that no JavaScript
// client turns it into a double.
std::int64_t random_id() { return static_cast<std::int64_t>(random_bits() >> 1 | std::uint64_t{1} << 62); }

bool has_lost_its_transaction(const CursorOwner& owner) {
  return owner.transaction->is_multi_statement() && owner.transaction->has_ended();
}

}  // namespace

Cursor::Cursor(CursorOwner owned_by, Catalog& catalog, Interrupt& interrupt, const QuerySettings& settings)
    : owner(std::move(owned_by)), context(catalog, *owner.transaction, interrupt, settings) {}

Cursor::~Cursor() = default;

// A batch may also end at its size, and a serializable transaction must not have read past that.
std::optional<bson::DocumentView> Cursor::next(std::size_t wanted) {
  if (stream) return stream->next();
  const Row* row = query->next(context.transaction.is_serializable() ? 1 : wanted);
  return row != nullptr ? std::optional(row->document) : std::nullopt;
}

bool Cursor::is_exhausted() {
  return stream ? stream->is_invalidated() : closes_when_exhausted && query->rows().is_exhausted();
}

std::int64_t CursorTable::add(std::unique_ptr<Cursor> cursor, std::size_t max_cursors) {
  cursor->owner.transaction->park_scans();
  std::int64_t id = random_id();
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= max_cursors) {
    fail(ErrorCode::TooManyCursors, "{} cursors are open already: close some, or raise maxCursors", max_cursors);
  }
  while (entries_.contains(id)) id = random_id();
  entries_[id] = {.owner = cursor->owner, .cursor = std::move(cursor), .used_ms = steady_ms()};
  return id;
}

std::unique_ptr<Cursor> CursorTable::take(std::int64_t id, Interrupt& interrupt,
                                          const std::function<void(const CursorOwner&)>& check) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || has_lost_its_transaction(found->second.owner)) {
    fail(ErrorCode::CursorNotFound, "there is no cursor {}: it has ended, been killed or timed out", id);
  }
  Entry& entry = found->second;
  check(entry.owner);
  if (!entry.cursor) fail(ErrorCode::CursorInUse, "another request is using cursor {}", id);
  entry.borrower = &interrupt;
  return std::move(entry.cursor);
}

void CursorTable::give_back(std::int64_t id, std::unique_ptr<Cursor> cursor) {
  if (cursor) cursor->owner.transaction->park_scans();
  Entries::node_type closed;
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return;
  if (!cursor) {
    closed = entries_.extract(found);
    return;
  }
  found->second.cursor = std::move(cursor);
  found->second.borrower = nullptr;
  found->second.used_ms = steady_ms();
}

bool CursorTable::kill(std::int64_t id, const std::function<bool(const CursorOwner&)>& doomed) {
  Entries::node_type killed;
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || !doomed(found->second.owner)) return false;
  if (found->second.borrower != nullptr) found->second.borrower->trigger(ErrorCode::CursorKilled);
  killed = entries_.extract(found);
  return true;
}

void CursorTable::kill_entries(const std::function<bool(const Entry&)>& doomed) {
  Entries killed;
  const std::lock_guard lock(mutex_);
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (!doomed(entry->second)) continue;
    if (entry->second.borrower != nullptr) entry->second.borrower->trigger(ErrorCode::CursorKilled);
    killed.insert(entries_.extract(entry));
  }
}

void CursorTable::kill_where(const std::function<bool(const CursorOwner&)>& doomed) {
  kill_entries([&](const Entry& entry) { return doomed(entry.owner); });
}

void CursorTable::expire(std::int64_t idle_since_ms) {
  kill_entries([&](const Entry& entry) {
    const bool is_idle = entry.used_ms < idle_since_ms && !entry.owner.never_times_out;
    return entry.cursor && (is_idle || has_lost_its_transaction(entry.owner));
  });
}

void CursorTable::visit_idle(const std::function<void(std::int64_t, const Cursor&, std::int64_t)>& visitor) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [id, entry] : entries_) {
    if (entry.cursor) visitor(id, *entry.cursor, entry.used_ms);
  }
}

std::size_t CursorTable::size() const {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

}  // namespace sheaf::query
