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

struct AllowAttachOptions {
  std::function<void(std::string_view message)> on_error{};  ///< As ServeOptions'.
  bool require_login = false;
  /// For an owner that stays only for a while, as the shell does. When it closes the store, the Node and Python
  /// programs that have attached start a server of their own.
  bool hands_over = false;
};

/// Until the store closes, other processes can attach to it: the shell and its subcommands, and sheaf::attach. They
/// come through a Unix socket in the store's directory, so only users who could open the store can, and no port is
/// opened. Throws SocketException if the directory cannot hold a socket, and IllegalOperation unless the store is
/// embedded, in a directory and writable.
void allow_attach(const Client& client, const AllowAttachOptions& options = {});

struct AttachOptions {
  bool sync = true;        ///< As OpenOptions'.
  bool read_only = false;  ///< Whether this client's writes throw IllegalOperation.
  /// For an owner that requires a login.
  std::string user{};
  std::string password{};
  std::string user_database = "admin";
};

/// A client of the store that sheafd, the shell or a program that called allow_attach() has open in this directory.
/// Throws HostUnreachable if there is none, and so does a call whose owner ends meanwhile: a write may then have been
/// applied. Later calls attach to the next owner.
[[nodiscard]] Client attach(const std::string& directory, const AttachOptions& options = {});

}  // namespace sheaf
