#pragma once

#include <string>
#include <utility>

#include "server/net/transport.h"

namespace sheaf::server {

// Owns the descriptor of a stream socket.
class Socket final : public Transport {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&&) = delete;
  ~Socket() override { close(); }

  int descriptor() const { return descriptor_; }

  std::size_t read_some(std::span<char> into) override;
  bool has_input_within(std::chrono::milliseconds time) override;
  bool write(std::string_view header, std::string_view document) override;
  void set_idle_timeout(std::chrono::seconds timeout) override;

  // Returns the next bytes, which stay unread. There are fewer than `size` only if the connection is lost.
  std::string peek(std::size_t size) const;

  // Whether the connection is broken, or shut down in both directions. Neither this nor has_input_ended() blocks.
  bool is_broken() const;
  // Whether the connection is broken or no more bytes will arrive, because either end has shut that direction down.
  bool has_input_ended() const;

  void turn_on(int level, int option) const;

  // Makes a blocked call return. Only this may be called while another thread uses the socket.
  void shut_down(int directions) const;
  void close();

 private:
  int descriptor_;
};

}  // namespace sheaf::server
