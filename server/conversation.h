#pragma once

#include <cstddef>
#include <span>

#include "server/wire.h"

namespace sheaf::server {

// The two directions of a connection. Both block, and throw if the connection is lost.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual std::size_t read_some(std::span<char> into) = 0;  // 0 once the client has closed it.
  virtual void write(std::string_view header, std::string_view document) = 0;
};

// Answers one client's requests in order, until it hangs up. Throws ProtocolError if its bytes cannot be followed.
void converse(query::Instance& instance, Transport& transport, std::int32_t connection_id);

}  // namespace sheaf::server
