#include "txn/transaction.h"

#include <algorithm>

#include "engine/base/assert.h"
#include "engine/base/contention_listener.h"
#include "engine/base/fail.h"
#include "txn/wait.h"

namespace sheaf::txn {
namespace {

// Every read pays for the range tombstones in RocksDB's memtable, so a range with few keys is erased key by key.
constexpr std::size_t most_keys_erased_singly = 256;

// A first statement that needs several hot keys could go from one queue to the next for ever.
constexpr int max_restarts = 16;

// Tells the operation's listener of a wait, which lasts as long as this object.
class ReportedWait {
 public:
  ReportedWait(const Interrupt& interrupt, ContentionListener::Awaited awaited, std::string_view name,
               std::string_view subject = {})
      : listener_(interrupt.listener()) {
    if (listener_ != nullptr) listener_->on_wait(awaited, name, subject);
  }
  ReportedWait(const ReportedWait&) = delete;
  ReportedWait& operator=(const ReportedWait&) = delete;
  ~ReportedWait() {
    if (listener_ != nullptr) listener_->on_wait_end();
  }

 private:
  ContentionListener* listener_;
};

bool holds(const std::vector<std::string>& locks, const std::string& name) {
  return std::ranges::find(locks, name) != locks.end();
}

}  // namespace

Transaction::Transaction(Engine& engine, const Settings& settings)
    : engine_(engine),
      kind_(Kind::MultiStatement),
      settings_(settings),
      queue_timeout_ms_(settings.queue_timeout_ms),
      reads_(settings.is_serializable ? std::make_unique<ReadSet>() : nullptr) {}

const SnapshotPtr& Transaction::snapshot() {
  if (snapshot_) return snapshot_;
  return snapshot_ = is_multi_statement() ? engine_.pin_latest(is_serializable()) : engine_.snapshots().latest();
}

SharedBytes Transaction::get(std::string_view key) {
  if (const auto own = changes_.writes.find(key); own != changes_.writes.end()) return own->second.value;
  if (reads_) reads_->add_key(key);
  return engine_.read(*snapshot(), key);
}

SharedBytes Transaction::get_untracked(std::string_view key) {
  if (const auto own = changes_.writes.find(key); own != changes_.writes.end()) return own->second.value;
  if (reads_) reads_->add_key(key);
  std::optional<std::string> stored = engine_.store().get(snapshot()->stored, key);
  return stored ? share(*std::move(stored)) : nullptr;
}

SharedSlice Transaction::get_in_bulk(std::string_view key) {
  if (const auto own = changes_.writes.find(key); own != changes_.writes.end()) return SharedSlice(own->second.value);
  if (reads_) reads_->add_key(key);
  return engine_.read_in_bulk(*snapshot(), key);
}

bool Transaction::contains(std::string_view key) {
  if (const auto own = changes_.writes.find(key); own != changes_.writes.end()) return own->second.value != nullptr;
  if (reads_) reads_->add_key(key);
  if (const std::optional<SharedBytes> cached = engine_.keys().find(key, snapshot()->time)) return *cached != nullptr;
  return engine_.store().get(snapshot()->stored, key).has_value();
}

Tally Transaction::get_tally(std::string_view key) {
  const auto own = changes_.additions.find(key);
  return Tally::decode(get(key)) + (own != changes_.additions.end() ? own->second : Tally());
}

Scan Transaction::scan(storage::KeyRange range, storage::Direction direction, ReadSet::KeyTest wants) {
  const std::string& start = direction == storage::Direction::Forward ? range.lower : range.upper;
  ReadSet::Range* read = reads_ ? reads_->add_range({.lower = start, .upper = start}, std::move(wants)) : nullptr;
  return {SnapshotIterator(engine_, snapshot(), std::move(range), direction, iterators_), changes_, read};
}

void Transaction::depend_on_key(std::string_view key) {
  if (reads_) reads_->add_key(key);
}

void Transaction::depend_on(const std::string& prefix) {
  if (reads_) reads_->add_prefix(prefix);
}

bool Transaction::try_claim(std::string_view key) {
  if (changes_.bytes > engine_.options().max_transaction_bytes) {
    fail(ErrorCode::TransactionTooLarge, "a transaction may write at most {} bytes",
         engine_.options().max_transaction_bytes);
  }
  // A transaction that has stood in a queue already is not sent to the back of another while the key is free.
  const bool would_queue = queue_timeout_ms_ > 0 && restarts_ == 0;
  claims_.emplace_back(key);  // The claim is noted before it is taken, as in await().
  const KeyTable::Claim claim = engine_.keys().claim(key, this, snapshot()->time, would_queue, changes_.job);
  if (claim != KeyTable::Claim::Taken) claims_.pop_back();
  // The commit that the store was abandoned in is never published, so running again would not get past it.
  if (claim == KeyTable::Claim::Conflict && engine_.store().is_abandoned()) engine_.store().check_writable();
  return claim != KeyTable::Claim::Conflict;
}

void Transaction::claim(std::string_view key) {
  if (!try_claim(key)) throw Conflict(Conflict::Cause::Write, key, snapshot_);
}

void Transaction::require_unchanged(std::string_view key) {
  if (engine_.keys().changed_after(key, snapshot()->time)) throw Conflict(Conflict::Cause::Write, key, snapshot_);
}

void Transaction::write(std::string key, SharedBytes value, bool tracked, std::size_t replaced_bytes) {
  ++write_count_;
  SHEAF_ASSERT(!ended_);
  const auto size_of = [](const SharedBytes& bytes) { return bytes ? bytes->size() : 0; };
  if (value) changes_.vacant.remove(key);
  const auto [entry, added] = changes_.find_or_add(std::move(key));
  WriteSet::Write& write = entry->second;
  changes_.bytes += (added ? entry->first.size() : 0) + size_of(value) - size_of(write.value);
  write = {.value = std::move(value),
           .tracked = tracked || write.tracked,
           .replaced_bytes = added ? static_cast<std::uint32_t>(replaced_bytes) : write.replaced_bytes};
}

void Transaction::write_racing(std::string key, SharedBytes value) {
  racing_keys_.push_back(key);
  write(std::move(key), std::move(value), true);
}

void Transaction::add_to_tally(std::string_view key, Tally addition) {
  Tally& sum = changes_.additions[std::string(key)];
  sum = sum + addition;
}

void Transaction::log_change(SharedBytes entry) {
  add_to_tally(ChangeLog::size_key(), {.count = 1, .bytes = std::ssize(*entry)});
  changes_.bytes += entry->size();
  changes_.log_entries.push_back(std::move(entry));
}

void Transaction::erase_abandoned(const std::string& prefix) {
  std::vector<std::pair<std::string, std::size_t>> entries;  // The keys, with the sizes of their values.
  for (Scan existing = scan(storage::KeyRange::with_prefix(prefix)); existing.next();) {
    if (entries.size() == most_keys_erased_singly) return changes_.erased_prefixes.push_back(prefix);
    entries.emplace_back(existing.key(), existing.value().size());
  }
  for (auto& [key, size] : entries) write_untracked(std::move(key), nullptr, size);
}

void Transaction::lock_shared(const std::string& name, const Interrupt& interrupt) {
  if (holds(shared_locks_, name) || holds(exclusive_locks_, name)) return;
  // Both allocations come first, so that nothing can throw between getting the lock and noting it.
  std::string noted = name;
  if (shared_locks_.size() == shared_locks_.capacity()) shared_locks_.reserve(2 * shared_locks_.size() + 1);
  if (!engine_.locks().try_share(name, this)) {
    if (!shared_locks_.empty() || !exclusive_locks_.empty()) {
      fail(ErrorCode::LockTimeout, "the definition of {} is being changed; run the transaction again", name);
    }
    release_claims();  // The only claim so far is on the key that the transaction has queued for.
    const ReportedWait wait(interrupt, ContentionListener::Awaited::Lock, name);
    engine_.locks().share(name, this, interrupt);
  }
  shared_locks_.push_back(std::move(noted));
}

void Transaction::lock_exclusive(std::vector<std::string> names, const Interrupt& interrupt) {
  SHEAF_ASSERT(shared_locks_.empty() && exclusive_locks_.empty() && !snapshot_);
  release_claims();  // As in lock_shared(), the only claim is on the key that was queued for.
  const ReportedWait wait(interrupt, ContentionListener::Awaited::Lock,
                          names.empty() ? std::string_view() : names.front());
  engine_.locks().take_exclusively(names, interrupt);
  exclusive_locks_ = std::move(names);
}

void Transaction::commit() {
  SHEAF_ASSERT(!ended_);
  for (const std::string& key : racing_keys_) claim(key);
  // A serializable transaction that only reads takes its place at its snapshot, and needs no validation.
  if (has_writes()) {
    if (reads_) reads_->seal();
    engine_.commit(changes_, reads_.get(), reads_ ? snapshot() : nullptr);
  }
  roll_back();
}

void Transaction::commit_if_room() try { engine_.is_read_only() ? roll_back() : commit(); } catch (const Error& error) {
  if (error.code() != ErrorCode::OutOfDiskSpace) throw;
  roll_back();
}

// A new record is written without a claim, but others can reach it before end_staged().
void Transaction::stage_commit() {
  SHEAF_ASSERT(!ended_ && !is_multi_statement());
  for (const std::string& key : racing_keys_) claim(key);
  staged_ = engine_.stage(changes_);
  for (const auto& [key, write] : changes_.writes) {
    while (write.tracked && !engine_.keys().announce_change(key, this)) claim(key);
  }
}

void Transaction::write_staged() try {
  if (has_writes()) committed_at_ = engine_.commit_announced(*staged_, changes_);
  release_locks();
} catch (...) {
  release_locks();
  throw;
}

void Transaction::end_staged() noexcept {
  engine_.record_in_key_table(committed_at_, changes_);
  roll_back();
}

void Transaction::roll_back() {
  restart();
  ended_ = true;
}

void Transaction::restart() {
  release();
  staged_.reset();
  changes_ = {};
  iterators_.clear();
  if (reads_) reads_->clear();
  racing_keys_.clear();
  ended_ = false;
}

void Transaction::restart_after(const Conflict& conflict, const Interrupt& interrupt) {
  restart();
  if (ContentionListener* listener = interrupt.listener()) listener->on_conflict(conflict.subject);
  await(conflict.key, conflict.subject, KeyRequest::Want::Claim, interrupt);
}

void Transaction::await_turn(std::string_view key, std::string_view subject, const Interrupt& interrupt) {
  // One stalled holder may delay a transaction only once.
  if (queue_timeout_ms_ > 0 && !await(key, subject, KeyRequest::Want::Turn, interrupt)) queue_timeout_ms_ = 0;
}

bool Transaction::try_restart_after(const Conflict& conflict, const Interrupt& interrupt) {
  restart();
  return queue_timeout_ms_ > 0 && ++restarts_ <= max_restarts &&
         await(conflict.key, conflict.subject, KeyRequest::Want::TurnAndClaim, interrupt);
}

void Transaction::end_first_statement() {
  queue_timeout_ms_ = 0;
  snapshot();  // The snapshot is taken now, even if the statement has read nothing.
  // On its new snapshot the statement may have had no use for the key.
  if (restarts_ > 0 && !has_written(turn_) && std::erase(claims_, turn_) > 0) engine_.keys().release(turn_, this);
}

bool Transaction::await(std::string_view key, std::string_view subject, KeyRequest::Want want,
                        const Interrupt& interrupt) {
  // A waiter holds nothing, so waits form no cycle.
  SHEAF_ASSERT(claims_.empty() && shared_locks_.empty() && exclusive_locks_.empty());
  interrupt.check();
  const KeyRequest request{.transaction = this, .want = want, .queue_timeout_ms = queue_timeout_ms_};
  // The key is noted first, so that nothing can throw between a grant and its record. Releasing a key that was never
  // granted does no harm.
  if (want != KeyRequest::Want::Claim) turn_ = key;
  if (want != KeyRequest::Want::Turn) claims_.emplace_back(key);
  if (engine_.keys().try_grant(key, request)) return true;
  const ReportedWait wait(interrupt, ContentionListener::Awaited::Key, key, subject);
  const auto try_again = [&] { return engine_.keys().try_grant(key, request); };
  if (want == KeyRequest::Want::Claim && try_between_yields(try_again)) return true;
  return engine_.keys().wait(key, request, interrupt);
}

void Transaction::release_claims() {
  for (const std::string& key : claims_) engine_.keys().release(key, this);
  if (!turn_.empty()) engine_.keys().release(turn_, this);
  claims_.clear();
  turn_.clear();
}

void Transaction::release_locks() {
  for (const std::string& name : shared_locks_) engine_.locks().release_shared(name, this);
  for (const std::string& name : exclusive_locks_) engine_.locks().release_exclusive(name);
  shared_locks_.clear();
  exclusive_locks_.clear();
}

void Transaction::release() {
  release_claims();
  release_locks();
  if (snapshot_ && is_multi_statement()) engine_.unpin(snapshot_->time, is_serializable());
  snapshot_.reset();
}

}  // namespace sheaf::txn
