#include "server/net/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace sheaf::server {
namespace {

// Errors and a complete hang-up are reported whatever is asked for.
bool has_event(int descriptor, short events, std::chrono::milliseconds time = {}) {
  pollfd watched{.fd = descriptor, .events = events};
  return ::poll(&watched, 1, static_cast<int>(time.count())) > 0;
}

}  // namespace

std::size_t Socket::read_some(std::span<char> into) {
  return std::max<ssize_t>(TEMP_FAILURE_RETRY(::recv(descriptor_, into.data(), into.size(), 0)), 0);
}

bool Socket::has_input_within(std::chrono::milliseconds time) { return has_event(descriptor_, POLLIN, time); }

bool Socket::write(std::string_view header, std::string_view document) {
  while (!document.empty()) {
    std::array<iovec, 2> parts{
        {{const_cast<char*>(header.data()), header.size()}, {const_cast<char*>(document.data()), document.size()}}};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    const ssize_t sent = TEMP_FAILURE_RETRY(::sendmsg(descriptor_, &message, MSG_NOSIGNAL));
    if (sent < 0) return false;
    const std::size_t of_header = std::min<std::size_t>(sent, header.size());
    header.remove_prefix(of_header);
    document.remove_prefix(sent - of_header);
  }
  return true;
}

void Socket::set_idle_timeout(std::chrono::seconds timeout) {
  const timeval limit{.tv_sec = timeout.count()};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(descriptor_, SOL_SOCKET, option, &limit, sizeof limit);
}

std::string Socket::peek(std::size_t size) const {
  std::string bytes(size, 0);
  const ssize_t count = TEMP_FAILURE_RETRY(::recv(descriptor_, bytes.data(), size, MSG_PEEK | MSG_WAITALL));
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

bool Socket::is_broken() const { return has_event(descriptor_, 0); }

bool Socket::has_input_ended() const { return has_event(descriptor_, POLLRDHUP); }

void Socket::turn_on(int level, int option) const {
  const int on = 1;
  ::setsockopt(descriptor_, level, option, &on, sizeof on);
}

void Socket::shut_down(int directions) const { ::shutdown(descriptor_, directions); }

void Socket::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

}  // namespace sheaf::server
