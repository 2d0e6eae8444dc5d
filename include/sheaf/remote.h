#pragma once

#include <cstdint>
#include <string>

#include "sheaf/sheaf.h"

// Link with Sheaf::remote.
namespace sheaf {

struct ConnectOptions {
  /// A server cannot tell that a write is waiting for a transaction of the same thread. So while a thread has one open,
  /// its writes outside it get this time limit, and throw WouldDeadlock when they pass it. 0 is no limit.
  std::int32_t deadlock_timeout_ms = 5000;
};

/// A client of sheafd or of MongoDB, at a `mongodb://` or `mongodb+srv://` URI, which also sets the login, TLS, the
/// timeouts and the write concern. Throws FailedToParse for a bad URI, and HostUnreachable if no server answers.
///
/// The first call initialises libmongoc for the whole process, and silences its log.
[[nodiscard]] Client connect(const std::string& uri, const ConnectOptions& options = {});

}  // namespace sheaf
