#include "txn/transaction.h"

#include <algorithm>

#include "engine/fail.h"

namespace sheaf::txn {
namespace {

// Every read pays for the range tombstones in RocksDB's memtable, so a range with few keys is erased key by key.
constexpr std::size_t most_keys_erased_singly = 256;

bool holds(const std::vector<std::string>& locks, const std::string& name) {
  return std::ranges::find(locks, name) != locks.end();
}

}  // namespace

const SnapshotPtr& Transaction::snapshot() {
  if (!snapshot_) snapshot_ = is_multi_statement() ? engine_.snapshots().pin_latest() : engine_.snapshots().latest();
  return snapshot_;
}

SharedBytes Transaction::get(std::string_view key) {
  const auto own = changes_.writes.find(key);
  return own != changes_.writes.end() ? own->second.value : engine_.read(*snapshot(), key);
}

SharedBytes Transaction::get_untracked(std::string_view key) {
  if (const auto own = changes_.writes.find(key); own != changes_.writes.end()) return own->second.value;
  std::optional<std::string> stored = engine_.store().get(snapshot()->stored, key);
  return stored ? share(*std::move(stored)) : nullptr;
}

Tally Transaction::get_tally(std::string_view key) {
  const auto own = changes_.additions.find(key);
  return Tally::decode(get(key)) + (own != changes_.additions.end() ? own->second : Tally());
}

Scan Transaction::scan(storage::KeyRange range, storage::Direction direction) {
  storage::Iterator stored = engine_.store().iterate(snapshot()->stored, range, direction);
  return {std::move(stored), changes_.writes, std::move(range), direction};
}

void Transaction::claim(std::string_view key) {
  if (changes_.bytes > engine_.options().max_transaction_bytes) {
    fail(ErrorCode::TransactionTooLarge, "a transaction may write at most {} bytes",
         engine_.options().max_transaction_bytes);
  }
  switch (engine_.keys().claim(key, this, snapshot()->time)) {
    case KeyTable::Claim::Conflict:
      throw Conflict(key);
    case KeyTable::Claim::Taken:
      claims_.emplace_back(key);
      break;
    case KeyTable::Claim::AlreadyOwn:
      break;
  }
}

void Transaction::require_unchanged(std::string_view key) {
  if (engine_.keys().changed_after(key, snapshot()->time)) throw Conflict(key);
}

void Transaction::write(std::string key, SharedBytes value, bool tracked) {
  const auto size_of = [](const SharedBytes& bytes) { return bytes ? bytes->size() : 0; };
  const auto [entry, added] = changes_.writes.try_emplace(std::move(key));
  WriteSet::Write& write = entry->second;
  changes_.bytes += (added ? entry->first.size() : 0) + size_of(value) - size_of(write.value);
  write = {.value = std::move(value), .tracked = tracked || write.tracked};
}

void Transaction::write_racing(std::string key, SharedBytes value) {
  racing_keys_.push_back(key);
  write(std::move(key), std::move(value), true);
}

void Transaction::add_to_tally(std::string_view key, Tally addition) {
  Tally& sum = changes_.additions[std::string(key)];
  sum = sum + addition;
}

void Transaction::erase_abandoned(const std::string& prefix) {
  std::vector<std::string> keys;
  for (Scan existing = scan(storage::KeyRange::with_prefix(prefix)); existing.next();) {
    if (keys.size() == most_keys_erased_singly) return changes_.erased_prefixes.push_back(prefix);
    keys.emplace_back(existing.key());
  }
  for (std::string& key : keys) write_untracked(std::move(key), nullptr);
}

void Transaction::lock_shared(const std::string& name, const Interrupt& interrupt) {
  if (holds(shared_locks_, name) || holds(exclusive_locks_, name)) return;
  if (!engine_.locks().try_share(name, this)) {
    if (!shared_locks_.empty() || !exclusive_locks_.empty()) {
      fail(ErrorCode::LockTimeout, "the definition of {} is being changed; run the transaction again", name);
    }
    release_claims();  // Only the one that restart_after() took.
    engine_.locks().share(name, this, interrupt);
  }
  shared_locks_.push_back(name);
}

void Transaction::lock_exclusive(std::vector<std::string> names, const Interrupt& interrupt) {
  release_claims();  // As above.
  engine_.locks().take_exclusively(names, interrupt);
  exclusive_locks_ = std::move(names);
}

void Transaction::commit() {
  for (const std::string& key : racing_keys_) claim(key);
  if (has_writes()) engine_.commit(changes_);
  roll_back();
}

void Transaction::roll_back() {
  restart();
  ended_ = true;
}

void Transaction::restart() {
  release();
  changes_ = {};
  racing_keys_.clear();
  ended_ = false;
}

void Transaction::restart_after(const Conflict& conflict, const Interrupt& interrupt) {
  restart();
  interrupt.check();
  engine_.keys().wait_and_claim(conflict.key(), this, interrupt);
  claims_.push_back(conflict.key());
}

void Transaction::release_claims() {
  for (const std::string& key : claims_) engine_.keys().release(key);
  claims_.clear();
}

void Transaction::release() {
  release_claims();
  for (const std::string& name : shared_locks_) engine_.locks().release_shared(name, this);
  for (const std::string& name : exclusive_locks_) engine_.locks().release_exclusive(name);
  shared_locks_.clear();
  exclusive_locks_.clear();
  if (snapshot_ && is_multi_statement()) engine_.snapshots().unpin(snapshot_->time);
  snapshot_.reset();
}

}  // namespace sheaf::txn
