#include "query/api/direct_backend.h"

#include "engine/base/fail.h"
#include "engine/base/random.h"

namespace sheaf::detail {
namespace {

class DirectSession final : public BackendSession {
 public:
  explicit DirectSession(DirectBackend& backend) : backend_(backend), session_(backend.take_session()) {}
  ~DirectSession() override { backend_.give_back(std::move(session_)); }

  const Document& id() const override { return session_.id; }

  Document run(BackendCommand& command) override {
    add_session(command);
    return is_in_transaction() ? backend_.send(command, false) : backend_.run(command);
  }

  void begin(const TransactionOptions& options) override {
    isolation_ = options.isolation;
    ++session_.number;
    state_ = State::Starting;
  }

  Document commit() override { return end("commitTransaction"); }
  void abort() noexcept override try {
    end("abortTransaction");
  } catch (const std::exception&) {  // The store aborts it with the session's next transaction, or when its time is up.
    state_ = State::Outside;
  }

 private:
  // The store hears of a transaction with its first command. After Ending, a commit whose outcome is unknown can be
  // sent again.
  enum class State { Outside, Starting, Started, Ending };

  bool is_in_transaction() const { return state_ == State::Starting || state_ == State::Started; }

  void add_transaction(BackendCommand& command) const {
    command.body.add("txnNumber", session_.number).add("autocommit", false);
  }

  void add_session(BackendCommand& command) {
    command.body.add("lsid", Access::view(session_.id));
    if (!is_in_transaction()) return;
    add_transaction(command);
    if (std::exchange(state_, State::Started) == State::Started) return;
    command.body.add("startTransaction", true);
    if (isolation_ != Isolation::Default) {
      command.body.open_document("readConcern").add("level", level_of(isolation_)).close();
    }
  }

  Document end(std::string_view name) {
    if (state_ == State::Outside || state_ == State::Starting) {
      state_ = State::Outside;
      return {{"ok", 1}};
    }
    BackendCommand command{.database = admin_database(), .kind = BackendCommand::Kind::Write};
    command.body.add(name, 1);
    state_ = State::Ending;
    add_session(command);
    add_transaction(command);
    return backend_.run(command);
  }

  DirectBackend& backend_;
  DirectBackend::StoreSession session_;
  State state_ = State::Outside;
  Isolation isolation_ = Isolation::Default;
};

}  // namespace

Caller DirectBackend::this_thread() {
  thread_local const Caller caller{random_bits() | 1};
  return caller;
}

std::unique_ptr<BackendSession> DirectBackend::start_session() { return std::make_unique<DirectSession>(*this); }

Document DirectBackend::send(BackendCommand& command, bool commits) {
  check_process();
  if (commits && !syncs_) command.body.open_document("writeConcern").add("w", 1).close();
  return exchange(command.body.add("$db", command.database));
}

DirectBackend::StoreSession DirectBackend::take_session() {
  check_process();
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return {.id = {{"id", Access::copy_of(bson::uuid_value(bson::generate_uuid()))}}};
  StoreSession session = std::move(idle_.back());
  idle_.pop_back();
  return session;
}

void DirectBackend::give_back(StoreSession session) noexcept try {
  if (is_inherited()) return;
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(session));
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it expires.
}

void DirectBackend::check_process() const {
  if (!is_inherited()) return;
  fail(ErrorCode::IllegalOperation,
       "this store was opened before fork(), and only the parent may use it: open a store in the child instead");
}

bson::Builder DirectBackend::command_to_end_sessions() {
  bson::Builder command;
  command.open_array("endSessions");
  const std::lock_guard lock(mutex_);
  for (const StoreSession& session : idle_) command.push(Access::view(session.id));
  command.close().add("$db", admin_database());
  return command;
}

}  // namespace sheaf::detail
