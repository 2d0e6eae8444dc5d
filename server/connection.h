#pragma once

#include "query/service/auth/peer.h"
#include "query/service/request.h"
#include "server/net/transport.h"

namespace sheaf::server {

// How long a client that has not logged in may stay silent. Drivers' monitors never log in, but they poll every 10 s.
inline constexpr std::chrono::seconds idle_timeout_before_login(120);

// Answers one client's requests in order, until it hangs up. Throws ProtocolError if its bytes cannot be followed.
void serve_connection(query::Instance& instance, query::Peer& peer, Transport& transport);

}  // namespace sheaf::server
