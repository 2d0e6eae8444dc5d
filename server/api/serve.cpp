#include "engine/base/fail.h"
#include "engine/base/fork.h"
#include "query/api/embedded.h"
#include "query/service/instance.h"
#include "query/service/monitor/log.h"
#include "server/server.h"
#include "sheaf/server.h"

namespace sheaf {

namespace {

// A server with its log.
struct Serving {
  Serving(const server::Settings& settings, const std::function<void(std::string_view)>& on_error)
      : log(
            on_error ? on_error : [](std::string_view /*line*/) {}, true),
        server(std::make_unique<server::Server>(settings, log)) {}

  // In a child of fork(), stopping would shut down the parent's sockets, and wait for threads that are not there.
  ~Serving() {
    if (owner.is_inherited()) std::ignore = server.release();
  }

  void stop() {
    if (owner.is_inherited()) return;
    const std::lock_guard lock(mutex);
    server.reset();
  }

  query::Log log;
  std::mutex mutex;
  std::unique_ptr<server::Server> server;  // Guarded by mutex once it has started.
  ProcessIdentity owner;
};

}  // namespace

struct Server::State {
  explicit State(Client served) : client(std::move(served)) {}
  ~State() {
    if (serving) serving->stop();
  }

  Client client;
  std::shared_ptr<Serving> serving{};
  std::uint16_t port = 0;
};

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

std::uint16_t Server::port() const { return state_ ? state_->port : 0; }
std::string Server::uri() const { return fmt::format("mongodb://127.0.0.1:{}", port()); }

Server serve(const Client& client, const ServeOptions& options) {
  auto state = std::make_unique<Server::State>(client);
  detail::add_service(client, [&](query::Instance& instance) -> detail::StopService {
    state->serving = std::make_shared<Serving>(
        server::Settings{.listen = {.port = options.port}, .requires_login = options.require_login}, options.on_error);
    state->port = state->serving->server->port();
    state->serving->server->start(instance);
    return [serving = state->serving] { serving->stop(); };
  });
  return Server(std::move(state));
}

void allow_attach(const Client& client, const AllowAttachOptions& options) {
  detail::add_service(client, [&](query::Instance& instance) -> detail::StopService {
    if (instance.engine.options().medium != storage::Medium::Disk)
      fail(ErrorCode::IllegalOperation, "only a store that is open for writing in a directory can be attached to");
    if (instance.allows_attach) fail(ErrorCode::IllegalOperation, "the store allows attaching already");
    const auto serving = std::make_shared<Serving>(
        server::Settings{
            .listen = {.hosts = {}}, .requires_login = options.require_login, .hands_over = options.hands_over},
        options.on_error);
    serving->server->allow_attach(instance.engine.store().path());
    serving->server->start(instance);
    instance.allows_attach = true;
    return [serving] { serving->stop(); };
  });
}

}  // namespace sheaf
