#include "server/net/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "engine/base/fail.h"

namespace sheaf::server {
namespace {

Socket new_socket(const Address& address) { return Socket(::socket(address.family(), SOCK_STREAM | SOCK_CLOEXEC, 0)); }

[[noreturn]] void fail_to(std::string_view action, const Address& address) {
  const std::string cause = std::generic_category().message(errno);
  fail(ErrorCode::SocketException, "cannot {} on {}: {}", action, address.text(), cause);
}

// A server that was killed leaves its socket's file behind.
void remove_if_abandoned(const Address& address) {
  std::error_code unreadable;  // An error is ignored here: binding reports its cause.
  if (!std::filesystem::is_socket(address.host(), unreadable)) return;
  const Socket probe = new_socket(address);
  if (::connect(probe.descriptor(), address.data(), address.size()) != 0 && errno == ECONNREFUSED) {
    ::unlink(address.host().c_str());
  }
}

std::uint64_t inode_at(const Address& address) {
  struct stat file{};
  return ::stat(address.host().c_str(), &file) == 0 ? file.st_ino : 0;
}

std::vector<Address> resolve_all(const ListenSettings& settings) {
  std::vector<Address> all;
  for (const std::string& host : settings.hosts) {
    for (const Address& address :
         host.starts_with('/') ? std::vector{Address::of_path(host)} : Address::resolve(host, settings.uses_ipv6)) {
      if (!address.is_local() && !settings.may_leave_loopback) {
        fail(ErrorCode::SocketException,
             "other machines can reach {}: add --auth to require a login, or --noauth to let everybody read and write",
             address.host());
      }
      if (std::ranges::count(all, address.host(), &Address::host) == 0) all.push_back(address);
    }
  }
  std::ranges::stable_sort(all, {}, &Address::is_path);
  return all;
}

}  // namespace

std::list<Listener> Listener::open_all(const ListenSettings& settings) {
  std::list<Listener> listeners;
  std::uint16_t port = settings.port;
  for (Address& address : resolve_all(settings)) {
    if (!address.is_path()) address.set_port(port);
    const Listener& opened = listeners.emplace_back(address, settings.socket_permissions);
    if (!address.is_path()) port = opened.address().port();
  }
  if (!settings.socket_folder.empty()) {
    const std::string path = fmt::format("{}/mongodb-{}.sock", settings.socket_folder, port);
    listeners.emplace_back(Address::of_path(path), settings.socket_permissions);
  }
  return listeners;
}

Listener::Listener(const Address& address, unsigned file_permissions) : socket_(new_socket(address)) {
  if (socket_.descriptor() < 0) fail_to("listen", address);
  if (address.is_path()) remove_if_abandoned(address);
  socket_.turn_on(SOL_SOCKET, SO_REUSEADDR);
  if (address.family() == AF_INET6) socket_.turn_on(IPPROTO_IPV6, IPV6_V6ONLY);
  // Nobody can connect before listen(), so the file is never open to the wrong users.
  if (::bind(socket_.descriptor(), address.data(), address.size()) != 0 ||
      (address.is_path() && ::chmod(address.host().c_str(), file_permissions) != 0) ||
      ::listen(socket_.descriptor(), SOMAXCONN) != 0) {
    fail_to("listen", address);
  }
  address_ = Address::near_end_of(socket_.descriptor());
  if (address_.is_path()) inode_ = inode_at(address_);
}

Listener::~Listener() {
  if (address_.is_path() && inode_at(address_) == inode_) ::unlink(address_.host().c_str());
}

Socket Listener::accept() const {
  Socket accepted(TEMP_FAILURE_RETRY(::accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)));
  if (accepted.descriptor() < 0) fail_to("accept a connection", address_);
  if (!address_.is_path()) {
    accepted.turn_on(IPPROTO_TCP, TCP_NODELAY);
    accepted.turn_on(SOL_SOCKET, SO_KEEPALIVE);  // Frees the thread of a client whose machine has vanished.
  }
  return accepted;
}

}  // namespace sheaf::server
