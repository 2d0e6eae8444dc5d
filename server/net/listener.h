#pragma once

#include <list>

#include "server/net/address.h"
#include "server/net/socket.h"
#include "server/settings.h"

namespace sheaf::server {

// A socket that takes connections. Every failure throws SocketException, with the cause.
class Listener {
 public:
  // Opens a listener for each address, the IP addresses first. It binds nothing unless all are allowed.
  static std::list<Listener> open_all(const ListenSettings& settings);

  Listener(const Address& address, unsigned file_permissions);
  ~Listener();  // Removes a Unix socket's file, unless another's has taken its place.

  const Address& address() const { return address_; }

  Socket accept() const;
  void interrupt() const { socket_.shut_down(SHUT_RDWR); }  // Makes accept() throw. Any thread may call this.

 private:
  Socket socket_;
  Address address_;
  std::uint64_t inode_ = 0;  // Of a Unix socket's file.
};

}  // namespace sheaf::server
