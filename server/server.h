#pragma once

#include <memory>

#include "server/settings.h"

namespace sheaf::query {
class Instance;
class Log;
}  // namespace sheaf::query

namespace sheaf::server {

// Serves an instance, with a thread for each address and for each connection.
class Server {
 public:
  // Reads the certificate and binds the addresses, or throws with the cause. Clients that connect now wait for start().
  // The log must outlive the server.
  Server(Settings settings, query::Log& log);

  // Calls stop().
  ~Server();

  // The port of the server's first address.
  std::uint16_t port() const;
  std::string uri() const;

  // Also listens in a data directory, whose store this process has open. Call it before start(), and destroy the server
  // before the store closes. Throws SocketException if the directory cannot hold a socket.
  void allow_attach(const std::string& directory);

  // Starts to serve. The instance must live until the server has stopped.
  void start(query::Instance& instance);

  // Closes every connection and waits for its thread. To cut running commands short, first begin the instance's
  // shutdown.
  void stop();

 private:
  class Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace sheaf::server
