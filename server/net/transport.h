#pragma once

#include <chrono>
#include <span>
#include <string_view>

namespace sheaf::server {

// The two directions of a connection. Both block. For one thread.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::size_t read_some(std::span<char> into) = 0;                     // 0 once the connection is lost.
  virtual bool write(std::string_view header, std::string_view document) = 0;  // False once it is.

  // A call that has made no progress for this long counts the connection as lost. Zero is no limit.
  virtual void set_patience(std::chrono::seconds patience) = 0;
};

}  // namespace sheaf::server
