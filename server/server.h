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
  // Reads the certificate and takes the addresses. Clients that connect now wait for start(). Throws, with the cause.
  // The log outlives the server.
  Server(Settings settings, query::Log& log);

  // Calls stop().
  ~Server();

  // Of its first address.
  std::uint16_t port() const;
  std::string uri() const;

  // The instance outlives the serving.
  void start(query::Instance& instance);

  // Closes every connection and waits for its thread. To cut running commands short, first begin the instance's
  // shutdown.
  void stop();

 private:
  class Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace sheaf::server
