#include "txn/session.h"

#include "engine/base/assert.h"
#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "txn/key_space.h"

namespace sheaf::txn {
namespace {

// A record's key is the session and its first statement. Its value is the number, the count of statements and the
// outcome. A count of 0 marks a transaction. Records of earlier numbers stay until they are overwritten, and are
// ignored.
constexpr std::size_t count_offset = sizeof(std::int64_t);
constexpr std::size_t outcome_offset = count_offset + sizeof(std::uint32_t);

const char* statement_in(std::string_view key) { return &key[key.size() - sizeof(std::uint32_t)]; }

}  // namespace

std::string Session::key_prefix() const {
  std::string prefix = id_.owner == 0 ? make_key(KeySpace::Session) : make_key(KeySpace::OwnedSession, id_.owner);
  return prefix.append(id_.uuid.data(), id_.uuid.size());
}

std::vector<SessionId> Session::stored_ids(Engine& engine) {
  std::vector<SessionId> ids;
  Transaction reader(engine);
  for (const KeySpace space : {KeySpace::Session, KeySpace::OwnedSession}) {
    for (Scan records = reader.scan(storage::KeyRange::with_prefix(make_key(space))); records.next();) {
      SessionId id;
      id.uuid = load<decltype(id.uuid)>(statement_in(records.key()) - sizeof id.uuid);
      if (space == KeySpace::OwnedSession) id.owner = load_big_endian<std::uint64_t>(&records.key()[1]);
      if (ids.empty() || ids.back() != id) ids.push_back(id);
    }
  }
  return ids;
}

void Session::recover() {
  Transaction reader(engine_);
  for (Scan records = reader.scan(storage::KeyRange::with_prefix(key_prefix())); records.next();) {
    const std::string_view record = records.value();
    const auto number = load<std::int64_t>(record.data());
    const auto count = load<std::uint32_t>(record.data() + count_offset);
    if (number > number_) advance_to(number, count == 0 ? State::Committed : State::RetryableWrite);
    if (number < number_ || count == 0) continue;
    earlier_[load_big_endian<std::uint32_t>(statement_in(records.key()))] = {
        .count = count, .bytes = std::string(record.substr(outcome_offset))};
  }
}

void Session::erase_records(Transaction& transaction) const {
  for (Scan records = transaction.scan(storage::KeyRange::with_prefix(key_prefix())); records.next();) {
    transaction.write_untracked(std::string(records.key()), nullptr, records.value().size());
  }
}

void Session::record_outcome(Transaction& transaction, std::uint32_t first_statement, std::uint32_t count,
                             std::string_view outcome) const {
  std::string key = key_prefix();
  append_big_endian(key, first_statement);
  std::string record;
  append_little_endian(record, number_);
  append_little_endian(record, count);
  record.append(outcome);
  transaction.write_untracked(std::move(key), share(std::move(record)));
}

const std::string* Session::earlier_outcome(std::uint32_t statement) const {
  auto run = earlier_.upper_bound(statement);
  if (run == earlier_.begin()) return nullptr;
  --run;
  return statement - run->first < run->second.count ? &run->second.bytes : nullptr;
}

std::size_t Session::next_with_outcome(std::uint32_t statement) const {
  const auto run = earlier_.upper_bound(statement);
  return run == earlier_.end() ? SIZE_MAX : run->first;
}

void Session::require_not_older(std::int64_t number) const {
  if (number < number_) {
    fail(ErrorCode::TransactionTooOld, "txnNumber {} is over: the session has moved on to {}", number, number_);
  }
}

void Session::advance_to(std::int64_t number, State state) {
  abort_transaction();
  number_ = number;
  state_ = state;
  earlier_.clear();
}

void Session::begin_retryable_write(std::int64_t number) {
  require_not_older(number);
  if (number > number_) return advance_to(number, State::RetryableWrite);
  if (state_ != State::RetryableWrite) {
    fail(ErrorCode::IncompleteTransactionHistory, "txnNumber {} belongs to a transaction, not a retryable write",
         number);
  }
  recover();
}

void Session::begin_transaction(std::int64_t number, Transaction::Settings settings, bool has_read_level) {
  require_not_older(number);
  if (number == number_) fail(ErrorCode::ConflictingOperationInProgress, "txnNumber {} has been used already", number);
  settings.session = id_;
  settings.number = number;
  auto transaction = std::make_shared<Transaction>(engine_, settings);
  advance_to(number, State::Open);
  ++counts_.started;
  transaction_ = std::move(transaction);
  has_read_level_ = has_read_level;
  open_since_ms_ = steady_ms();
}

void Session::continue_transaction(std::int64_t number, bool may_be_committed) {
  require_not_older(number);
  if (number > number_ || state_ == State::RetryableWrite) {
    fail(ErrorCode::NoSuchTransaction, "transaction {} was never started in this session", number);
  }
  if (state_ == State::Aborted) fail(ErrorCode::NoSuchTransaction, "transaction {} was aborted", number);
  if (state_ == State::InDoubt) {
    fail(ErrorCode::CommitOutcomeUnknown,
         "memory ran out while transaction {} was committing: send the commit again once the store has been reopened",
         number);
  }
  if (state_ == State::Committed && !may_be_committed) {
    fail(ErrorCode::TransactionCommitted, "transaction {} has committed already", number);
  }
}

void Session::note_loss(const Conflict& conflict) {
  abort_transaction();
  lost_number_ = number_;
  if (!conflict.key.empty()) hot_key_ = {.key = conflict.key, .subject = conflict.subject};
}

void Session::await_turn(const Interrupt& interrupt) {
  if (hot_key_) transaction_->await_turn(hot_key_->key, hot_key_->subject, interrupt);
}

void Session::forget_unwritten_hot_key() {
  if (hot_key_ && !transaction_->has_written(hot_key_->key)) hot_key_.reset();
}

void Session::commit_transaction() {
  if (state_ != State::Open) return;
  forget_unwritten_hot_key();
  const std::uint64_t commits = Engine::commits_by_this_thread();
  try {
    if (transaction_->has_writes()) record_outcome(*transaction_, 0, 0, {});
    transaction_->commit();
  } catch (...) {
    abort_transaction();
    if (Engine::commits_by_this_thread() != commits) state_ = State::InDoubt;
    throw;
  }
  end_transaction(State::Committed);
}

void Session::abort_transaction() {
  if (state_ != State::Open) return;
  forget_unwritten_hot_key();
  transaction_->roll_back();
  end_transaction(State::Aborted);
}

void Session::end_transaction(State outcome) {
  SHEAF_ASSERT(state_ == State::Open && transaction_->has_ended());
  ++(outcome == State::Committed ? counts_.committed : counts_.aborted);
  transaction_.reset();
  open_since_ms_ = never;
  state_ = outcome;
}

}  // namespace sheaf::txn
