#pragma once

#include <chrono>
#include <span>
#include <string_view>

namespace sheaf::server {

// The two directions of a connection. Reads and writes both block. Only one thread may use a Transport.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::size_t read_some(std::span<char> into) = 0;  // Returns 0 once the connection is lost.
  // Waits up to `time` for read_some() to have something to return, and tells whether it has.
  virtual bool has_input_within(std::chrono::milliseconds time) = 0;

  // Returns false once the connection is lost.
  virtual bool write(std::string_view header, std::string_view document) = 0;

  // A call that has made no progress for this long counts the connection as lost. Zero is no limit.
  virtual void set_idle_timeout(std::chrono::seconds timeout) = 0;
};

}  // namespace sheaf::server
