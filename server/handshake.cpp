#include "server/handshake.h"

#include "query/service/hello.h"
#include "query/service/instance.h"
#include "query/service/replies.h"
#include "query/service/strict_api.h"

namespace sheaf::server {
namespace {

// The set's only member wins its only election.
constexpr bson::ObjectId election_id{'\x7F', '\xFF', '\xFF', '\xFF', 0, 0, 0, 0, 0, 0, 0, 1};

// As a router, Sheaf gets drivers to use transactions and retry writes on a bare URI, and to keep to the address that
// they were given. As a replica set it must name its address, and they go there instead.
void add_topology(const query::Peer& peer, bson::Builder& reply) {
  if (peer.deployment.replica_set.empty()) {
    if (peer.application != "mongotop") reply.add("msg", "isdbgrid");  // That tool refuses to watch a router.
    return;
  }
  const std::string& address = peer.route.server;
  reply.open_array("hosts").push(address).close().add("setName", peer.deployment.replica_set).add("setVersion", 1);
  reply.add("secondary", false).add("primary", address).add("me", address).add("electionId", bson::Value(election_id));
}

void note_application(query::Instance& instance, query::Peer& peer, bson::ValueView client) {
  constexpr std::size_t max_name_size = 128;
  const bson::ValueView application = client.is_document() ? client.as_document()["application"] : bson::ValueView();
  const bson::ValueView name = application.is_document() ? application.as_document()["name"] : bson::ValueView();
  if (!name.is_string() || name.as_string().size() > max_name_size) return;
  peer.application = name.as_string();
  instance.connections.name(peer.route.connection_id, peer.application);
}

// Drivers choose SCRAM-SHA-256 if it is listed. So only a user who lacks it gets another answer than an unknown name,
// and the reply does not tell which other users exist.
void add_mechanisms(query::Instance& instance, bson::ValueView user_id, bson::Builder& reply) {
  const std::string_view id = user_id.is_string() ? user_id.as_string() : "";
  const std::size_t dot = id.find('.');
  txn::Transaction reader(instance.engine);
  const auto user =
      dot != std::string_view::npos ? query::User::find(reader, id.substr(0, dot), id.substr(dot + 1)) : std::nullopt;
  reply.open_array("saslSupportedMechs").push(name_of(query::Mechanism::ScramSha1));
  if (!user || user->credentials.contains(query::Mechanism::ScramSha256))
    reply.push(name_of(query::Mechanism::ScramSha256));
  reply.close();
}

}  // namespace

bool is_handshake(std::string_view command_name) {
  return command_name == "hello" || command_name == "isMaster" || command_name == "ismaster";
}

// Leaving out `topologyVersion` makes drivers poll instead of asking for a stream of replies.
void answer_handshake(query::Instance& instance, query::Peer& peer, bson::DocumentView command, bson::Builder& reply) {
  if (command["apiStrict"].is_truthy()) query::check_strict_api(command);
  note_application(instance, peer, command["client"]);
  if (const bson::ValueView attach = command["sheafAttach"]; attach.is_document()) {
    peer.names_callers = true;
    peer.only_reads = attach.as_document()["readOnly"].is_truthy();
  }
  reply.reset();
  reply.add(command.front().name == "hello" ? "isWritablePrimary" : "ismaster", true);
  add_topology(peer, reply);
  if (peer.names_callers) {
    reply.add("sheafHeld", peer.deployment.is_held).add("sheafHandsOver", peer.deployment.hands_over);
    reply.add("sheafPort", std::int32_t{peer.deployment.port});
  }
  if (command["helloOk"].is_truthy()) reply.add("helloOk", true);
  query::add_limits(instance, reply.add("connectionId", peer.route.connection_id));
  if (command.contains("saslSupportedMechs")) add_mechanisms(instance, command["saslSupportedMechs"], reply);
  query::add_cluster_time({instance.engine.snapshots().latest_time()}, reply.add("ok", 1.0));
}

}  // namespace sheaf::server
