#pragma once

#include <functional>

#include "server/daemon/flags.h"
#include "server/server.h"

namespace sheaf::server {

// Opens the store and serves it, until SIGINT or SIGTERM. No thread may have started. Throws if it cannot begin.
void serve(const Flags& flags, const std::function<void(const Server&)>& on_ready);

}  // namespace sheaf::server
