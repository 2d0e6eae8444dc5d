#pragma once

#include <functional>
#include "engine/base/interrupt.h"
#include "query/service/auth/user.h"

namespace sheaf::query {

class Log;

// What a command can ask of the program that serves. Each is empty if it cannot, and may be called by any thread.
struct ServerControls {
  std::function<void()> shut_down;  // Only begins to.
  std::function<void()> rotate_log;
  std::function<void()> announce_primary;
};

// How a server was set up. It outlives its peers.
struct Deployment {
  bool requires_login = false;
  std::string replica_set;  // Empty if the server presents itself as a router.
  bson::Document command_line;
  std::vector<std::string> startup_warnings;  // The warnings, as lines of the log.
  Log* log = nullptr;
  bool logs_connections = false;  // Whether connections and logins are logged. Those that fail are always logged.
  ServerControls controls;
  bool is_held = false;     // As in the server's Settings.
  bool hands_over = false;  // Likewise.
  std::uint16_t port = 0;   // 0 if it has only Unix sockets.
};

// The far end of one connection, and who has logged in there. It belongs to the connection's thread.
class Peer {
 public:
  struct Route {
    std::string client;  // The addresses of the two ends, as host:port.
    std::string server;
    bool is_local = false;
    std::int32_t connection_id = 0;
  };

  Peer(const Deployment& deployment, Route route) : deployment(deployment), route(std::move(route)) {}

  void log_in(User user) {
    user_ = std::move(user);
    stored_.reset();
    grants_ = {};
  }
  void log_out() {
    user_.reset();
    grants_ = {};
  }

  // Picks up any change to the user's roles, and logs out a user who has been dropped.
  void refresh(txn::Engine& engine);

  const User* user() const { return user_ ? &*user_ : nullptr; }
  bool awaits_login() const { return deployment.requires_login && !user_; }
  const Grants& grants() const { return grants_; }  // As of the last refresh().

  // The owner of the peer's sessions, cursors and operations. Where no login is required, all peers share the owner 0.
  std::uint64_t owner() const { return deployment.requires_login && user_ ? user_->number : 0; }

  const Deployment& deployment;
  const Route route;
  std::string application;     // What the client calls itself in its handshake.
  bool only_reads = false;     // Whether it has asked to be refused all writes.
  bool names_callers = false;  // Whether it is attached, and ends each command with the thread that sends it.
  const DisconnectProbe* disconnect_probe = nullptr;  // The probe outlives the peer's requests.

 private:
  std::optional<User> user_;
  SharedBytes stored_;  // The stored bytes that user_ was parsed from.
  Grants grants_;
  SharedBytes roles_version_;  // The value of Role::version_key() that grants_ rests on.
};

}  // namespace sheaf::query
