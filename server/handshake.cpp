#include "server/handshake.h"

#include "engine/base/clock.h"
#include "query/service/instance.h"
#include "server/wire.h"

namespace sheaf::server {
namespace {

constexpr std::int32_t max_wire_version = 25;  // This is the wire version of MongoDB 8.0.

// The set's only member wins its only election.
constexpr bson::ObjectId election_id{'\x7F', '\xFF', '\xFF', '\xFF', 0, 0, 0, 0, 0, 0, 0, 1};

// As a router, Sheaf gets drivers to use transactions and retry writes on a bare URI, and to keep to the address that
// they were given. As a replica set it must name its address, and they go there instead.
void add_topology(const query::Peer& peer, bson::Builder& reply) {
  if (peer.deployment.replica_set.empty()) {
    reply.add("msg", "isdbgrid");
    return;
  }
  const std::string& address = peer.route.server;
  reply.open_array("hosts").push(address).close().add("setName", peer.deployment.replica_set).add("setVersion", 1);
  reply.add("secondary", false).add("primary", address).add("me", address).add("electionId", bson::Value(election_id));
}

}  // namespace

bool is_handshake(std::string_view command_name) {
  return command_name == "hello" || command_name == "isMaster" || command_name == "ismaster";
}

// Leaving out `topologyVersion` makes drivers poll instead of asking for a stream of replies.
void answer_handshake(const query::Instance& instance, const query::Peer& peer, std::int32_t connection_id,
                      bson::DocumentView command, bson::Builder& reply) {
  reply.reset();
  reply.add(command.front().name == "hello" ? "isWritablePrimary" : "ismaster", true);
  add_topology(peer, reply);
  if (command["helloOk"].is_truthy()) reply.add("helloOk", true);
  reply.add("maxBsonObjectSize", static_cast<std::int32_t>(bson::max_document_size));
  reply.add("maxMessageSizeBytes", static_cast<std::int32_t>(max_message_size));
  reply.add("maxWriteBatchSize", static_cast<std::int32_t>(query::max_write_batch));
  reply.add("localTime", bson::Value(bson::Date{wall_ms()}));
  reply.add("logicalSessionTimeoutMinutes", bson::Value::narrowest(instance.parameters.session_timeout_minutes));
  reply.add("connectionId", connection_id).add("minWireVersion", 0).add("maxWireVersion", max_wire_version);
  // The answer is the same for any name, so that the reply does not tell which users exist.
  if (!command["saslSupportedMechs"].is_missing()) {
    reply.open_array("saslSupportedMechs").push(query::scram_mechanism).close();
  }
  reply.add("readOnly", false).add("ok", 1.0);
}

}  // namespace sheaf::server
