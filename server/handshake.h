#pragma once

#include "query/service/auth/peer.h"
#include "query/service/request.h"

// The command with which drivers open a connection, and then watch the server.
namespace sheaf::server {

bool is_handshake(std::string_view command_name);

void answer_handshake(query::Instance& instance, query::Peer& peer, bson::DocumentView command, bson::Builder& reply);

}  // namespace sheaf::server
