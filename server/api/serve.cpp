#include "engine/base/fail.h"
#include "engine/base/fork.h"
#include "query/api/embedded.h"
#include "query/service/monitor/log.h"
#include "server/server.h"
#include "sheaf/server.h"

namespace sheaf {

struct Server::State {
  State(Client served, const ServeOptions& options)
      : client(std::move(served)),
        log(
            options.on_error ? options.on_error : [](std::string_view /*line*/) {}, true),
        server(std::make_unique<server::Server>(
            server::Settings{.listen = {.port = options.port}, .requires_login = options.require_login}, log)) {}

  // In a child of fork(), stopping would shut down the parent's sockets, and wait for threads that are not there.
  ~State() {
    if (owner.is_inherited()) std::ignore = server.release();
  }

  Client client;  // The client is the first member, so that the store outlives the serving.
  query::Log log;
  std::unique_ptr<server::Server> server;
  ProcessIdentity owner;
};

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

std::uint16_t Server::port() const { return state_ ? state_->server->port() : 0; }
std::string Server::uri() const { return fmt::format("mongodb://127.0.0.1:{}", port()); }

Server serve(const Client& client, const ServeOptions& options) {
  query::Instance* instance = detail::embedded_instance(client);
  if (instance == nullptr) fail(ErrorCode::IllegalOperation, "only an embedded store can be served");
  auto state = std::make_unique<Server::State>(client, options);
  state->server->start(*instance);
  return Server(std::move(state));
}

}  // namespace sheaf
