#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "sheaf/client.h"

// Link with Sheaf::server.
namespace sheaf {

struct ServeOptions {
  std::uint16_t port = 27017;  ///< 0 takes any free one.
  /// Told, in a line of JSON, why a connection was cut or a login or connection refused. Called on threads of Sheaf's,
  /// and must not throw.
  std::function<void(std::string_view message)> on_error{};
  /// As sheafd's --auth. The program itself needs no login, and can run `createUser` before it serves.
  bool require_login = false;
};

/// Serves a store for as long as it lives, and keeps the store open. Destroying it closes the connections, and waits
/// for the commands that they are running.
class Server {
 public:
  Server(Server&&) noexcept;
  Server& operator=(Server&&) noexcept;
  ~Server();

  std::uint16_t port() const;
  std::string uri() const;  ///< For sheaf::connect, the shell or any driver.

 private:
  struct State;
  friend Server serve(const Client& client, const ServeOptions& options);

  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Serves an embedded store on 127.0.0.1, from threads of its own. Without a login any local user can read and
/// write. Throws SocketException if the port is taken, and IllegalOperation for a client from sheaf::connect.
[[nodiscard]] Server serve(const Client& client, const ServeOptions& options = {});

}  // namespace sheaf
