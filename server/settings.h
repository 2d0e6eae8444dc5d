#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/bson/value.h"

namespace sheaf::server {

struct ListenSettings {
  // Names or addresses of this machine. One that begins with a slash is the path of a Unix socket.
  std::vector<std::string> hosts{"127.0.0.1"};
  std::uint16_t port = 27017;  // 0 takes any free one, the same on every address.
  bool uses_ipv6 = false;      // For names. An IPv6 address needs no permission.
  std::string socket_folder;   // If set, there is also the Unix socket mongodb-PORT.sock in it.
  unsigned socket_permissions = 0700;
  bool may_leave_loopback = false;
};

struct TlsSettings {
  enum class Mode { Disabled, Optional, Required };

  Mode mode = Mode::Disabled;
  std::string certificate_key_file;
  std::string authority_file;  // If set, clients must show a certificate that it has signed.
  bool allows_missing_certificate = false;
};

struct Settings {
  ListenSettings listen;
  TlsSettings tls;
  bool requires_login = false;
  std::string replica_set;     // Empty for a router.
  std::string public_address;  // What the replica set calls its member. By default what the client connected to.
  std::size_t max_connections = 10'000;
  bool logs_connections = false;
  bson::Document command_line;  // The reply to getCmdLineOpts.
};

}  // namespace sheaf::server
