#include "sheaf/remote.h"

#include <mongoc/mongoc.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "engine/base/fail.h"
#include "query/api/session_state.h"

namespace sheaf {
namespace detail {
namespace {

template <auto destroy>
struct Destroy {
  void operator()(auto* object) const { destroy(object); }
};

template <class Object, auto destroy>
using Owned = std::unique_ptr<Object, Destroy<destroy>>;

// libbson aligns the typedef bson_t, not its struct. A template drops that, so Owned cannot hold one, and under Clang
// so does a derived class.
struct alignas(bson_t) OwnedBson : bson_t {
  OwnedBson() { bson_init(this); }
  OwnedBson(const OwnedBson&) = delete;
  OwnedBson& operator=(const OwnedBson&) = delete;
  ~OwnedBson() { bson_destroy(this); }
};

// libbson's view of our bytes.
struct alignas(bson_t) BorrowedBson : bson_t {
  explicit BorrowedBson(bson::DocumentView document) {
    bson_init_static(this, reinterpret_cast<const std::uint8_t*>(document.bytes().data()), document.bytes().size());
  }
};

static_assert(alignof(OwnedBson) == alignof(bson_t) && alignof(BorrowedBson) == alignof(bson_t));

Document copy_of(const bson_t& document) {
  return Document::from_bson({reinterpret_cast<const char*>(bson_get_data(&document)), document.len});
}

// The error code for a failure that libmongoc found itself.
ErrorCode code_of(const bson_error_t& error) {
  if (error.domain == MONGOC_ERROR_STREAM || error.domain == MONGOC_ERROR_SERVER_SELECTION) {
    return ErrorCode::HostUnreachable;
  }
  if (error.code == MONGOC_ERROR_CLIENT_AUTHENTICATE) return ErrorCode::AuthenticationFailed;
  if (error.code == MONGOC_ERROR_CLIENT_TOO_BIG) return ErrorCode::BSONObjectTooLarge;
  return error.domain == MONGOC_ERROR_PROTOCOL ? ErrorCode::ProtocolError : ErrorCode::OperationFailed;
}

Document failure(ErrorCode code, std::string_view message, const Document& reply = {}) {
  return reply.with("ok", 0).with("code", static_cast<std::int32_t>(code)).with("errmsg", message);
}

// Calls a function of libmongoc's that fills in a reply and an error. If no server answered, the reply has only labels.
template <class Action>
Document reply_of(Action action) {
  OwnedBson filled;
  bson_error_t error{};
  const bool succeeded = action(&filled, &error);
  Document reply = copy_of(filled);
  if (reply.contains("ok")) return reply;
  return succeeded ? reply.with("ok", 1) : failure(code_of(error), error.message, reply);
}

// libmongoc is never cleaned up: another thread, or a static Client, may be using it when the program ends.
void initialise_libmongoc() {
  static std::once_flag once;
  std::call_once(once, [] {
    mongoc_log_set_handler(nullptr, nullptr);
    mongoc_init();
  });
}

class Remote final : public Backend {
 public:
  struct GiveBack {
    void operator()(mongoc_client_t* client) const { mongoc_client_pool_push(pool, client); }
    mongoc_client_pool_t* pool;
  };

  // The sole use of one of the pool's clients, which has a connection to each server.
  using PooledClient = std::unique_ptr<mongoc_client_t, GiveBack>;

  Remote(const std::string& text, const ConnectOptions& options) : deadlock_timeout_ms_(options.deadlock_timeout_ms) {
    if (deadlock_timeout_ms_ < 0) fail(ErrorCode::BadValue, "deadlock_timeout_ms cannot be negative");
    bson_error_t error{};
    const Owned<mongoc_uri_t, mongoc_uri_destroy> uri(mongoc_uri_new_with_error(text.c_str(), &error));
    // libmongoc's reason may quote the URI, and so its password.
    const char* reason = text.find('@') == std::string::npos ? error.message : "check its form and its options";
    if (!uri) fail(ErrorCode::FailedToParse, "invalid URI: {}", reason);
    if (!mongoc_write_concern_is_acknowledged(mongoc_uri_get_write_concern(uri.get()))) {
      fail(ErrorCode::InvalidOptions, "w=0 is not supported, because every write returns its result");
    }
    // Each session and open cursor holds a client, so under a limit one thread could wait for itself.
    if (!mongoc_uri_has_option(uri.get(), MONGOC_URI_MAXPOOLSIZE)) {
      mongoc_uri_set_option_as_int32(uri.get(), MONGOC_URI_MAXPOOLSIZE, INT32_MAX);
    }
    pool_.reset(mongoc_client_pool_new_with_error(uri.get(), &error));
    if (!pool_) fail(ErrorCode::InvalidOptions, "cannot use the URI: {}", static_cast<const char*>(error.message));
    mongoc_client_pool_set_error_api(pool_.get(), MONGOC_ERROR_API_VERSION_2);
  }

  PooledClient take_connection() {
    PooledClient connection(mongoc_client_pool_pop(pool_.get()), {pool_.get()});
    if (!connection) fail(ErrorCode::OperationFailed, "no connection came free within waitQueueTimeoutMS");
    return connection;
  }

  Document run(BackendCommand& command) override { return send(command, *take_connection(), nullptr); }
  std::unique_ptr<BackendSession> start_session() override;
  bool cursors_need_sessions() const override { return true; }
  void close() override { is_closed_ = true; }
  std::int32_t deadlock_timeout_ms() const override { return deadlock_timeout_ms_; }

  void check_is_open() const {
    if (is_closed_) fail_as_closed();
  }

  Document send(BackendCommand& command, mongoc_client_t& client, mongoc_client_session_t* session) {
    check_is_open();
    const bool in_transaction = session != nullptr && mongoc_client_session_in_transaction(session);
    const bool may_deadlock = command.kind == BackendCommand::Kind::Write && !in_transaction &&
                              !command.has_time_limit && deadlock_timeout_ms_ > 0 && this_thread_has_a_transaction();
    if (may_deadlock) command.body.add("maxTimeMS", deadlock_timeout_ms_);
    Document reply = reply_of([&](bson_t* filled, bson_error_t* error) {
      return send(command, client, session, in_transaction, filled, error);
    });
    const Value expired = static_cast<std::int32_t>(ErrorCode::MaxTimeMSExpired);
    if (!may_deadlock || (reply["code"] != expired && reply["writeErrors"][0]["code"] != expired)) return reply;
    return failure(ErrorCode::WouldDeadlock,
                   "this call ran past deadlock_timeout_ms, and is probably waiting for a transaction that its own "
                   "thread has open: pass it the transaction, or end that first");
  }

  // Notes whether the session has a transaction that the calling thread is expected to end.
  void note_transaction(const BackendSession* session, bool open) {
    const std::lock_guard lock(mutex_);
    if (open) {
      transactions_[session] = std::this_thread::get_id();
    } else {
      transactions_.erase(session);
    }
  }

  bool is_sheaf = false;  // This flag is set before the first session starts.

 private:
  bool this_thread_has_a_transaction() {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(transactions_,
                               [](const auto& open) { return open.second == std::this_thread::get_id(); });
  }

  static bool send(BackendCommand& command, mongoc_client_t& client, mongoc_client_session_t* session,
                   bool in_transaction, bson_t* reply, bson_error_t* error) {
    const bool reads = command.kind == BackendCommand::Kind::Read;
    const mongoc_read_prefs_t* preference = reads && !in_transaction ? mongoc_client_get_read_prefs(&client) : nullptr;
    OwnedBson options;
    if (session != nullptr && !mongoc_client_session_append(session, &options, error)) return false;

    // A cursor lives on one server. A transaction keeps to one by itself.
    if (command.uses_cursor && !in_transaction) {
      if (command.server == 0) {
        const Owned<mongoc_server_description_t, mongoc_server_description_destroy> server(
            mongoc_client_select_server(&client, !reads, preference, error));
        if (!server) return false;
        command.server = mongoc_server_description_id(server.get());
      }
      bson_append_int32(&options, "serverId", -1, static_cast<std::int32_t>(command.server));
    }

    const BorrowedBson body(command.body.finish_view());
    const char* database = command.database.c_str();
    if (command.kind == BackendCommand::Kind::Write) {
      return mongoc_client_write_command_with_opts(&client, database, &body, &options, reply, error);
    }
    const auto function = reads ? mongoc_client_read_command_with_opts : mongoc_client_command_with_opts;
    return function(&client, database, &body, preference, &options, reply, error);
  }

  const std::int32_t deadlock_timeout_ms_;
  std::atomic<bool> is_closed_ = false;
  Owned<mongoc_client_pool_t, mongoc_client_pool_destroy> pool_;
  std::mutex mutex_;
  std::unordered_map<const BackendSession*, std::thread::id> transactions_;  // Guarded by mutex_.
};

// libmongoc ties a session to one client, so it holds one for as long as it lives.
class RemoteSession final : public BackendSession {
 public:
  explicit RemoteSession(Remote& backend) : backend_(backend), connection_(backend.take_connection()) {
    bson_error_t error{};
    session_.reset(mongoc_client_start_session(connection_.get(), nullptr, &error));
    if (!session_) throw Error(code_of(error), error.message);
    id_ = copy_of(*mongoc_client_session_get_lsid(session_.get()));
  }

  const Document& id() const override { return id_; }

  Document run(BackendCommand& command) override {
    if (mongoc_client_session_in_transaction(session_.get())) backend_.note_transaction(this, true);
    return backend_.send(command, *connection_, session_.get());
  }

  // As in the embedded store: one snapshot, and unless the URI says otherwise a commit that cannot be lost.
  void begin(const TransactionOptions& wanted) override {
    const Owned<mongoc_transaction_opt_t, mongoc_transaction_opts_destroy> options(mongoc_transaction_opts_new());
    const Owned<mongoc_read_prefs_t, mongoc_read_prefs_destroy> primary(mongoc_read_prefs_new(MONGOC_READ_PRIMARY));
    mongoc_transaction_opts_set_read_prefs(options.get(), primary.get());
    const Owned<mongoc_read_concern_t, mongoc_read_concern_destroy> concern(mongoc_read_concern_new());
    // At "local" Sheaf gives its default isolation, but a MongoDB cluster would not give one snapshot.
    const bool leaves_choice = wanted.isolation == Isolation::Default && backend_.is_sheaf;
    mongoc_read_concern_set_level(concern.get(), leaves_choice ? "local" : level_of(wanted.isolation));
    mongoc_transaction_opts_set_read_concern(options.get(), concern.get());
    if (mongoc_write_concern_is_default(mongoc_client_get_write_concern(connection_.get()))) {
      const Owned<mongoc_write_concern_t, mongoc_write_concern_destroy> majority(mongoc_write_concern_new());
      mongoc_write_concern_set_w(majority.get(), MONGOC_WRITE_CONCERN_W_MAJORITY);
      mongoc_transaction_opts_set_write_concern(options.get(), majority.get());
    }
    bson_error_t error{};
    if (!mongoc_client_session_start_transaction(session_.get(), options.get(), &error)) {
      throw Error(code_of(error), error.message);
    }
  }

  Document commit() override {
    backend_.check_is_open();
    backend_.note_transaction(this, false);
    return reply_of([&](bson_t* reply, bson_error_t* error) {
      return mongoc_client_session_commit_transaction(session_.get(), reply, error);
    });
  }

  void abort() noexcept override {
    backend_.note_transaction(this, false);
    mongoc_client_session_abort_transaction(session_.get(), nullptr);
  }

 private:
  Remote& backend_;
  Remote::PooledClient connection_;
  Owned<mongoc_client_session_t, mongoc_client_session_destroy> session_;
  Document id_;
};

std::unique_ptr<BackendSession> Remote::start_session() { return std::make_unique<RemoteSession>(*this); }

}  // namespace
}  // namespace detail

Client connect(const std::string& uri, const ConnectOptions& options) {
  detail::initialise_libmongoc();
  const auto remote = std::make_shared<detail::Remote>(uri, options);
  Client client = detail::Access::client(remote);
  remote->is_sheaf = client["admin"].run_command({{"buildInfo", 1}}).contains("sheafVersion");
  return client;
}

}  // namespace sheaf
