#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string_view>

#include "server/net/transport.h"

namespace sheaf::server {

// Cuts a stream into messages, usually with one read for each.
class MessageReader {
 public:
  explicit MessageReader(Transport& transport) : transport_(transport) {}

  // Returns the next message, which is valid until the next call, or nothing once the client has hung up.
  std::optional<std::string_view> next(bool awaits_login);

  std::size_t capacity() const { return capacity_; }
  void release_memory();  // Does nothing while part of a message is waiting.

 private:
  struct Freer {
    void operator()(char* bytes) const { std::free(bytes); }
  };

  bool receive(std::size_t size);
  void make_room(std::size_t size);

  Transport& transport_;
  std::unique_ptr<char, Freer> buffer_;  // realloc() grows a large one with no copy, and leaves the new part untouched.
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;  // The unread bytes are those from here to end_.
  std::size_t end_ = 0;
};

}  // namespace sheaf::server
