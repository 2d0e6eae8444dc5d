#include "server/net/address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <array>
#include <cstring>

#include "engine/base/fail.h"

namespace sheaf::server {

std::vector<Address> Address::resolve(const std::string& host, bool uses_ipv6) {
  const addrinfo wanted{.ai_family = uses_ipv6 || host.find(':') != std::string::npos ? AF_UNSPEC : AF_INET,
                        .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = ::getaddrinfo(host.c_str(), nullptr, &wanted, &found); failure != 0) {
    fail(ErrorCode::SocketException, "cannot find the address of {:?}: {}", host, ::gai_strerror(failure));
  }
  std::vector<Address> addresses;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    Address& address = addresses.emplace_back();
    address.size_ = each->ai_addrlen;
    std::memcpy(&address.storage_, each->ai_addr, each->ai_addrlen);
  }
  ::freeaddrinfo(found);
  return addresses;
}

Address Address::of_path(const std::string& path) {
  sockaddr_un named{.sun_family = AF_UNIX};
  if (path.size() >= sizeof named.sun_path) {
    fail(ErrorCode::SocketException, "a socket's path may have {} bytes: {}", sizeof named.sun_path - 1, path);
  }
  path.copy(named.sun_path, path.size());
  Address address;
  address.size_ = sizeof named;
  std::memcpy(&address.storage_, &named, sizeof named);
  return address;
}

Address Address::near_end_of(int socket) {
  Address address;
  ::getsockname(socket, reinterpret_cast<sockaddr*>(&address.storage_), &address.size_);
  return address;
}

Address Address::far_end_of(int socket) {
  Address address;
  ::getpeername(socket, reinterpret_cast<sockaddr*>(&address.storage_), &address.size_);
  return address;
}

bool Address::is_local() const {
  if (family() == AF_INET) return ntohl(as<sockaddr_in>().sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  return is_path() || (family() == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&as<sockaddr_in6>().sin6_addr));
}

std::string Address::host() const {
  if (is_path()) return as<sockaddr_un>().sun_path;
  std::array<char, NI_MAXHOST> name{};
  ::getnameinfo(data(), size_, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
  return family() == AF_INET6 ? fmt::format("[{}]", name.data()) : name.data();
}

// Both IP families keep the port at the same offset.
static_assert(offsetof(sockaddr_in, sin_port) == offsetof(sockaddr_in6, sin6_port));

std::uint16_t Address::port() const { return ntohs(as<sockaddr_in>().sin_port); }

void Address::set_port(std::uint16_t port) {
  const std::uint16_t encoded = htons(port);
  std::memcpy(reinterpret_cast<char*>(&storage_) + offsetof(sockaddr_in, sin_port), &encoded, sizeof encoded);
}

std::string Address::text() const { return is_path() ? host() : fmt::format("{}:{}", host(), port()); }

}  // namespace sheaf::server
