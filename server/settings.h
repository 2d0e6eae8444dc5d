#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/bson/value.h"
#include "query/service/auth/peer.h"

namespace sheaf::server {

struct ListenSettings {
  // Names or addresses of this machine. One that begins with a slash is the path of a Unix socket.
  std::vector<std::string> hosts{"127.0.0.1"};
  std::uint16_t port = 27017;  // Port 0 takes any free port, the same on every address.
  bool uses_ipv6 = false;      // Whether names resolve to IPv6 too. An IPv6 address needs no permission.
  std::string socket_folder;  // If a folder is set, the server also listens on the Unix socket mongodb-PORT.sock in it.
  unsigned socket_permissions = 0700;
  bool may_leave_loopback = false;
};

struct TlsSettings {
  enum class Mode { Disabled, Optional, Required };

  Mode mode = Mode::Disabled;
  std::string certificate_key_file;
  std::string authority_file;  // If this file is set, clients must show a certificate that its authority has signed.
  bool allows_missing_certificate = false;
};

struct Settings {
  ListenSettings listen;
  TlsSettings tls;
  bool requires_login = false;
  std::string replica_set;  // The name of the replica set, or empty if the server presents itself as a router.
  // What the replica set calls its member. By default it is the address that the client connected to.
  std::string public_address;
  std::size_t max_connections = 10'000;
  bool logs_connections = false;
  bool is_held = false;         // Whether it runs only for as long as some `sheafd --hold` does.
  bool hands_over = false;      // As in AllowAttachOptions.
  bson::Document command_line;  // The reply to getCmdLineOpts.
  query::ServerControls controls;
};

}  // namespace sheaf::server
