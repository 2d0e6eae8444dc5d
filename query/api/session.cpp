#include <algorithm>
#include <thread>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/random.h"
#include "engine/bson/number.h"
#include "query/api/session_state.h"

namespace sheaf {
namespace detail {
namespace {

bool is_ok(const Document& reply) { return Access::view(reply)["ok"].is_truthy(); }

bson::ValueView first_write_error(const Document& reply) {
  const bson::ValueView errors = Access::view(reply)["writeErrors"];
  return errors.is_array() && errors.as_array()[0].is_document() ? errors.as_array()[0] : bson::ValueView();
}

// The error for using a transaction that `cause` has aborted. It is transient only if its cause was. Otherwise
// with_transaction would repeat, for minutes, work that swallows an error.
Error aborted_by(const Error& cause) {
  const Document labels{{"errorLabels", array(transient_label)}};
  return {ErrorCode::NoSuchTransaction, fmt::format("an earlier error aborted the transaction: {}", cause.what()),
          std::string(cause.has_label(transient_label) ? labels.bson() : "")};
}

// Tells a conflict that running again cannot cure, because the transaction loses to its own thread each time.
class SelfConflicts {
 public:
  explicit SelfConflicts(const Backend& backend) : guess_after_ms_(backend.deadlock_timeout_ms()) { ++depth; }
  SelfConflicts(const SelfConflicts&) = delete;
  SelfConflicts& operator=(const SelfConflicts&) = delete;
  ~SelfConflicts() { --depth; }

  void check(const Error& error, std::int64_t elapsed_ms) {
    if (error.code() != ErrorCode::WriteConflict) return;
    const Value lost_to = error.details()["lostToOwn"];
    const bool is_nested = depth > 1;
    own_commits_ = lost_to == "commit" ? own_commits_ + 1 : 0;
    const bool is_held = lost_to == "transaction" ? is_nested || elapsed_ms >= hand_over_ms
                                                  : is_nested && guess_after_ms_ > 0 && elapsed_ms >= guess_after_ms_;
    if (!is_held && own_commits_ < most_own_commits) return;
    fail(ErrorCode::WouldDeadlock,
         "this transaction {}: pass the outer transaction on instead of starting another ({})",
         is_held ? "needs a document that another transaction of its own thread holds"
                 : "keeps losing to a write that its own work makes outside it",
         error.what());
  }

 private:
  static constexpr std::int64_t hand_over_ms = 5000;  // For a transaction that this thread has passed to another.
  static constexpr int most_own_commits = 3;          // Work may write outside on its first attempts alone.
  static inline thread_local int depth = 0;           // Of with_transaction.

  const std::int64_t guess_after_ms_;
  int own_commits_ = 0;
};

SessionState& state_of(const std::shared_ptr<SessionState>& session) {
  if (!session) fail(ErrorCode::IllegalOperation, "the transaction or session was moved from");
  return *session;
}

}  // namespace

Error error_in(bson::DocumentView fields, const Document& reply) {
  constexpr std::string_view left_out[] = {"ok",    "code",        "codeName",     "errmsg",
                                           "index", "errorLabels", "$clusterTime", "operationTime"};
  bson::Builder details;
  for (const bson::Field field : fields) {
    if (std::ranges::count(left_out, field.name) == 0) details.add(field);
  }
  details.add("errorLabels", Access::view(reply)["errorLabels"]);
  const std::optional<std::int64_t> code = bson::exact_integer(fields["code"]);
  const bson::ValueView message = fields["errmsg"];
  return {code ? static_cast<ErrorCode>(*code) : ErrorCode::OperationFailed,
          std::string(message.is_string() ? message.as_string() : "the command failed"),
          std::string(details.finish_view().bytes())};
}

void check_ok(const Document& reply) {
  if (!is_ok(reply)) throw error_in(Access::view(reply), reply);
}

void check_written(const Document& reply) {
  for (const bson::ValueView error : {first_write_error(reply), Access::view(reply)["writeConcernError"]}) {
    if (error.is_document()) throw error_in(error.as_document(), reply);
  }
}

void back_off(int attempt, std::int64_t first_us, std::int64_t longest_us) {
  const std::int64_t bound = std::min(longest_us, first_us << std::min(attempt - 1, 32));
  if (bound > 0) std::this_thread::sleep_for(std::chrono::microseconds(random_bits() % bound));
}

const std::shared_ptr<SessionState>& Access::session(Scope scope) {
  static constinit const std::shared_ptr<SessionState> none;
  if (scope.session_ == nullptr) return none;
  state_of(*scope.session_);
  return *scope.session_;
}

SessionState::SessionState(std::shared_ptr<Backend> backend)
    : backend_(std::move(backend)), session_(backend_->start_session()) {}

void SessionState::check_not_cancelled() const {
  if (cancelled_) fail(ErrorCode::Interrupted, "the session was cancelled");
}

void SessionState::require_open(std::uint64_t serial) const {
  check_not_cancelled();
  if (serial == serial_ && state_ == State::Failed) throw Error(*failure_);
  if (serial != serial_ || state_ != State::Open) fail(ErrorCode::NoSuchTransaction, "the transaction has ended");
}

void SessionState::fail_transaction(const Error& cause) {
  abort_locked();
  failure_ = aborted_by(cause);
  state_ = State::Failed;
}

Document SessionState::run(BackendCommand& command, std::uint64_t& serial) {
  const std::lock_guard lock(mutex_);
  if (serial == 0 && (state_ == State::Open || state_ == State::Failed)) serial = serial_;
  if (serial != 0) require_open(serial);
  return run_locked(command, serial != 0);
}

Document SessionState::run_exactly(BackendCommand& command, std::uint64_t serial) {
  const std::lock_guard lock(mutex_);
  if (serial != 0) {
    require_open(serial);
  } else if (state_ == State::Open) {
    fail(ErrorCode::IllegalOperation, "a cursor from before its session's transaction can only be read after it");
  }
  return run_locked(command, serial != 0);
}

Document SessionState::run_locked(BackendCommand& command, bool in_transaction) {
  check_not_cancelled();
  Document reply;
  try {
    reply = session_->run(command);
  } catch (const std::bad_alloc&) {
    if (in_transaction) abort_locked();  // The statement may or may not have run.
    throw;
  }
  const bson::ValueView error = is_ok(reply) ? first_write_error(reply) : Access::view(reply).as_value();
  if (error.is_missing()) return reply;
  if (in_transaction) fail_transaction(error_in(error.as_document(), reply));
  check_not_cancelled();
  return reply;
}

std::uint64_t SessionState::begin(const TransactionOptions& options) {
  const std::lock_guard lock(mutex_);
  check_not_cancelled();
  if (state_ == State::Open) fail(ErrorCode::IllegalOperation, "the session has an open transaction already");
  session_->begin(options);
  state_ = State::Open;
  return ++serial_;
}

void SessionState::commit(std::uint64_t serial) {
  const std::lock_guard lock(mutex_);
  if (serial != serial_ || state_ != State::InDoubt) require_open(serial);
  const Document reply = session_->commit();
  state_ = State::Ended;
  try {
    check_ok(reply);
    check_written(reply);
  } catch (const Error& error) {
    if (error.has_label(unknown_commit_label)) state_ = State::InDoubt;
    throw;
  }
}

void SessionState::abort(std::uint64_t serial) noexcept {
  const std::lock_guard lock(mutex_);
  if (serial == serial_ && state_ != State::InDoubt) abort_locked();
}

void SessionState::abort_locked() noexcept {
  if (state_ == State::Open) session_->abort();
  state_ = State::Ended;
}

bool SessionState::was_ended_by_caller(std::uint64_t serial) {
  const std::lock_guard lock(mutex_);
  return serial != serial_ || state_ == State::Ended;
}

// A command may have passed the check of cancelled_ and not yet have reached the store, so one kill is not enough.
// The last, with nothing running, closes the session's cursors.
void SessionState::cancel() {
  cancelled_ = true;
  std::unique_lock lock(mutex_, std::defer_lock);
  for (int attempt = 1; !lock.owns_lock(); ++attempt) {
    if (!lock.try_lock() && attempt > 1) back_off(attempt, 500, 50'000);
    BackendCommand kill{.database = admin_database(), .kind = BackendCommand::Kind::Other};
    kill.body.open_array("killSessions").push(Access::view(session_->id())).close();
    check_ok(backend_->run(kill));
  }
  if (state_ == State::Open) fail_transaction({ErrorCode::Interrupted, "the session was cancelled"});
}

}  // namespace detail

Transaction& Transaction::operator=(Transaction&& other) noexcept {
  if (this == &other) return *this;
  abort();
  session_ = std::move(other.session_);
  serial_ = other.serial_;
  return *this;
}

void Transaction::commit() { detail::state_of(session_).commit(serial_); }

void Transaction::abort() noexcept {
  if (session_) session_->abort(serial_);
}

Transaction Session::begin_transaction(const TransactionOptions& options) const {
  return {state_, detail::state_of(state_).begin(options)};
}

void Session::cancel() const { detail::state_of(state_).cancel(); }

void Session::retry(const std::function<void(Transaction&)>& work, const TransactionOptions& options) const {
  const std::int64_t started_ms = steady_ms();
  int attempt = 0;
  detail::SelfConflicts self_conflicts(detail::state_of(state_).backend());
  // Runs `action` until it ends without an error that has this label.
  const auto repeat_on = [&](std::string_view label, const auto& action) {
    for (;;) {
      try {
        return action();
      } catch (const Error& error) {
        if (!error.has_label(label) || steady_ms() - started_ms >= options.retry_for_ms) throw;
        self_conflicts.check(error, steady_ms() - started_ms);
      }
      detail::back_off(++attempt, 50, 50'000);
    }
  };
  repeat_on(detail::transient_label, [&] {
    Transaction transaction = begin_transaction(options);
    const std::uint64_t serial = transaction.serial_;
    work(transaction);
    if (state_->was_ended_by_caller(serial)) return;
    repeat_on(detail::unknown_commit_label, [&] { state_->commit(serial); });
  });
}

}  // namespace sheaf
