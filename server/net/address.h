#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <vector>

namespace sheaf::server {

// One end of a connection: an IP address with a port, or the path of a Unix socket.
class Address {
 public:
  // resolve() and of_path() throw SocketException, with the cause.
  static std::vector<Address> resolve(const std::string& host, bool uses_ipv6);
  static Address of_path(const std::string& path);

  static Address near_end_of(int socket);
  static Address far_end_of(int socket);

  int family() const { return storage_.ss_family; }
  bool is_path() const { return family() == AF_UNIX; }
  bool is_local() const;  // Whether only this machine can reach the address.

  std::string host() const;  // An IPv6 address is in brackets.
  std::uint16_t port() const;
  void set_port(std::uint16_t port);
  std::string text() const;  // HOST:PORT, or the path.

  // The address in the form that system calls take.
  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  socklen_t size() const { return size_; }

 private:
  template <class Form>
  const Form& as() const {
    return reinterpret_cast<const Form&>(storage_);
  }

  sockaddr_storage storage_{};
  socklen_t size_ = sizeof storage_;
};

}  // namespace sheaf::server
