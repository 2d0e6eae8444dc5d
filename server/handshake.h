#pragma once

#include "query/service/auth/peer.h"
#include "query/service/request.h"

// The command with which drivers open a connection, and then watch the server.
namespace sheaf::server {

bool is_handshake(std::string_view command_name);

void answer_handshake(const query::Instance& instance, const query::Peer& peer, std::int32_t connection_id,
                      bson::DocumentView command, bson::Builder& reply);

}  // namespace sheaf::server
