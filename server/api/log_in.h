#pragma once

#include <functional>

#include "sheaf/server.h"

namespace sheaf::detail {

// The client's side of SCRAM-SHA-256. `run` sends a command on the connection, and throws if that fails.
void log_in(const AttachOptions& options, const std::function<Document(const Document& command)>& run);

}  // namespace sheaf::detail
