#pragma once

#include <string>

#include "server/net/address.h"
#include "server/net/socket.h"

namespace sheaf::server {

// The Unix socket in a data directory through which other processes reach its owner. It works for a path of any length.
class AttachPoint {
 public:
  explicit AttachPoint(const std::string& directory);  // Throws SocketException if there is no such directory.

  const Address& address() const { return address_; }  // Valid for as long as this object lives.

  // Those of the store's marker, so that exactly the users who could open the store can attach.
  unsigned permissions() const;

  // For the owner, who holds the store's lock. One that was killed has left the file behind.
  void remove_stale_file() const;

  Socket connect() const;  // Throws HostUnreachable, with the cause.

 private:
  std::string directory_;
  Socket held_directory_;  // A socket's address is short, so a long path is reached through this descriptor.
  Address address_;
};

}  // namespace sheaf::server
