#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

namespace sheaf::query {
class Instance;
}

namespace sheaf::server {

// Serves an instance on 127.0.0.1, with a thread for each connection.
class Server {
 public:
  // Told why a connection was cut or could not be accepted. Called from any thread.
  using Log = std::function<void(std::string_view)>;

  // Takes the port, or any free one for 0. Clients that connect now wait for start().
  // Throws SocketException, with the cause.
  Server(std::uint16_t port, Log log);

  // Calls stop().
  ~Server();

  std::uint16_t port() const;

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
