#include "query/api/embedded.h"

#include <filesystem>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/fork.h"
#include "engine/storage/process_exit.h"
#include "query/api/backend.h"
#include "query/commands/commands.h"
#include "query/service/find_by_id.h"
#include "query/service/instance.h"
#include "query/service/repair/salvage.h"
#include "query/service/request.h"

namespace sheaf {
namespace detail {
namespace {

Caller this_thread() {
  static std::atomic<std::uint64_t> last = 0;
  thread_local const Caller caller{++last};
  return caller;
}

query::InstanceOptions instance_options(const OpenOptions& options, storage::Medium medium) {
  query::InstanceOptions translated{.engine = txn::EngineOptions::with_cache(options.cache_bytes)};
  translated.engine.medium = medium;
  if (options.on_background_error) translated.report_failure = options.on_background_error;
  if (options.on_contention) translated.log = options.on_contention;
  if (options.conflict_wait_ms < 0 || options.slow_ms < 0 || options.change_log_bytes < 0) {
    fail(ErrorCode::BadValue, "conflict_wait_ms, slow_ms and change_log_bytes cannot be negative");
  }
  return translated;
}

// A session as the store knows it. They are reused, so that the store keeps one record for each thread, not for each
// transaction.
struct StoreSession {
  Document id;
  std::int64_t number = 0;  // The number of the session's latest transaction.
};

// Hands commands to the store on the caller's own thread. Nothing can be lost on the way, so no write is retryable.
class Embedded final : public Backend {
 public:
  Embedded(const std::string& path, const OpenOptions& options, storage::Medium medium)
      : instance_(std::make_unique<query::Instance>(path, instance_options(options, medium))),
        sync_(options.sync && medium == storage::Medium::Disk) {
    query::Parameters& parameters = instance_->parameters;
    parameters.conflict_wait_ms = options.conflict_wait_ms;
    parameters.serializable_by_default = options.serializable ? 1 : 0;
    parameters.logs_contention = options.on_contention ? 1 : 0;
    parameters.slow_ms = options.slow_ms;
    parameters.change_log_bytes = options.change_log_bytes;
  }

  ~Embedded() override {
    // A child of fork() has none of the threads that closing would wait for, and the files are its parent's.
    if (owner_.is_inherited()) std::ignore = instance_.release();
    if (!instance_ || storage::is_process_exiting()) return;
    // The sessions are ended here, or each run of a short program would leave their records behind.
    try {
      BackendCommand end{.database = admin_database(), .kind = BackendCommand::Kind::Other};
      end.body.open_array("endSessions");
      for (const StoreSession& session : idle_) end.body.push(Access::view(session.id));
      end.body.close();
      send(end, false);
      instance_->expire_idle(steady_ms());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they also expire when the store is next open.
    }
  }

  query::Instance& instance() {
    check_process();
    return *instance_;
  }

  Document run(BackendCommand& command) override { return send(command, command.kind == BackendCommand::Kind::Write); }
  std::unique_ptr<BackendSession> start_session() override;
  bool cursors_need_sessions() const override { return false; }

  std::optional<SharedBytes> try_find_by_id(std::string_view database, std::string_view collection,
                                            bson::DocumentView filter) override {
    return query::try_find_by_id(instance(), database, collection, filter);
  }

  Document send(BackendCommand& command, bool commits) {
    if (commits && !sync_) command.body.open_document("writeConcern").add("w", 1).close();
    command.body.add("$db", command.database);
    bson::Builder reply;
    query::run_command(instance(), {.command = command.body.finish_view(), .caller = this_thread()}, reply);
    return Access::finish(reply);
  }

  StoreSession take_session() {
    check_process();
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return {.id = {{"id", Access::copy_of(bson::uuid_value(bson::generate_uuid()))}}};
    StoreSession session = std::move(idle_.back());
    idle_.pop_back();
    return session;
  }

  void give_back(StoreSession session) noexcept try {
    if (owner_.is_inherited()) return;
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(session));
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it expires.
  }

 private:
  void check_process() const {
    if (!owner_.is_inherited()) return;
    fail(ErrorCode::IllegalOperation,
         "this store was opened before fork(), and only the parent may use it: open a store in the child instead");
  }

  const ProcessIdentity owner_;
  std::unique_ptr<query::Instance> instance_;
  const bool sync_;
  std::mutex mutex_;
  std::vector<StoreSession> idle_;  // Guarded by mutex_.
};

class EmbeddedSession final : public BackendSession {
 public:
  explicit EmbeddedSession(Embedded& backend) : backend_(backend), session_(backend.take_session()) {}
  ~EmbeddedSession() override { backend_.give_back(std::move(session_)); }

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

  Embedded& backend_;
  StoreSession session_;
  State state_ = State::Outside;
  Isolation isolation_ = Isolation::Default;
};

std::unique_ptr<BackendSession> Embedded::start_session() { return std::make_unique<EmbeddedSession>(*this); }

}  // namespace

query::Instance* embedded_instance(const Client& client) {
  auto* embedded = dynamic_cast<Embedded*>(Access::backend(client).get());
  return embedded != nullptr ? &embedded->instance() : nullptr;
}

}  // namespace detail

Client open(const std::string& path, const OpenOptions& options) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    fail(ErrorCode::InvalidPath, "a store's path cannot be empty or hold a zero byte");
  }
  if (path.starts_with("mongodb://") || path.starts_with("mongodb+srv://") || path == ":memory:") {
    fail(ErrorCode::InvalidPath, "sheaf::open takes a directory: use sheaf::connect or sheaf::open_in_memory");
  }
  // The path is made absolute, so that the program may change its working directory.
  std::error_code unknown;
  const std::string absolute = std::filesystem::absolute(path, unknown);
  return detail::Access::client(
      std::make_shared<detail::Embedded>(unknown ? path : absolute, options, storage::Medium::Disk));
}

std::vector<std::string> salvage(const std::string& damaged_path, const std::string& new_path) {
  return query::salvage(damaged_path, new_path);
}

Client open_in_memory(const OpenOptions& options) {
  std::error_code unknown;
  const std::string temporary = std::filesystem::temp_directory_path(unknown);
  return detail::Access::client(
      std::make_shared<detail::Embedded>(unknown ? "/tmp" : temporary, options, storage::Medium::Memory));
}

}  // namespace sheaf
