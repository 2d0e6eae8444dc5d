// A server with --replSet is the primary of a set of one from its start. The set's configuration is only stored and
// given back, for the scripts that set MongoDB up.

#include <algorithm>
#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/auth/peer.h"
#include "query/service/operation.h"
#include "query/service/stored_setting.h"

namespace sheaf::query {
namespace {

using bson::Builder;

const Peer& require_replica_set(const Operation& operation) {
  const Peer& peer = operation.require_peer();
  if (peer.deployment.replica_set.empty()) fail(ErrorCode::NoReplicationEnabled, "the server runs without --replSet");
  return peer;
}

// The server may have been started under another name since it was stored.
std::optional<bson::Document> stored_config(const Peer& peer, txn::Transaction& transaction) {
  std::optional<bson::Document> config = read_setting(transaction, replica_set_setting);
  return config && (*config)["_id"].as_string() == peer.deployment.replica_set ? config : std::nullopt;
}

bson::DocumentView only_member_of(bson::DocumentView config) {
  const bson::ValueView members = config["members"];
  const std::size_t count = members.is_array() ? members.as_array().size() : 0;
  if (count != 1) {
    fail(ErrorCode::InvalidReplicaSetConfig,
         "Sheaf does not replicate, so a set has exactly one member, not {}: each would keep data of its own", count);
  }
  const bson::ValueView member = members.as_array()[0];
  if (!member.is_document() || !member.as_document()["host"].is_string())
    fail(ErrorCode::InvalidReplicaSetConfig, "a member needs a host");
  const bson::DocumentView fields = member.as_document();
  const auto is_zero = [&](std::string_view name) { return fields[name].is_number() && !fields[name].is_truthy(); };
  if (fields["arbiterOnly"].is_truthy() || fields["hidden"].is_truthy() || fields["secondaryDelaySecs"].is_truthy() ||
      is_zero("priority") || is_zero("votes")) {
    fail(ErrorCode::InvalidReplicaSetConfig, "the only member must be able to be the primary");
  }
  return fields;
}

// Refuses what would change where reads go or when writes are acknowledged. The rest times elections and replication.
void check_fields(bson::DocumentView config) {
  const auto refuse_unless = [](bool holds, std::string_view what) {
    if (!holds) fail(ErrorCode::NotImplemented, "Sheaf does not support {} in a replica set's configuration", what);
  };
  Arguments member(only_member_of(config), "a member");
  member.ignore({"host", "arbiterOnly", "hidden"});
  for (const std::string_view name : {"_id", "priority", "votes", "secondaryDelaySecs"}) member.count(name);
  refuse_unless(member.truth("buildIndexes").value_or(true), "buildIndexes: false");
  for (const std::string_view name : {"tags", "horizons"}) refuse_unless(member.document_or_empty(name).empty(), name);
  member.finish(ErrorCode::InvalidReplicaSetConfig);

  Arguments set(config, "the configuration");
  set.ignore({"_id", "members", "term", "configsvr", "writeConcernMajorityJournalDefault"});
  set.count("version");
  refuse_unless(set.count("protocolVersion").value_or(1) == 1, "another protocolVersion than 1");
  Arguments settings(set.document_or_empty("settings"), "settings");
  set.finish(ErrorCode::InvalidReplicaSetConfig);
  settings.ignore({"catchUpTakeoverDelayMillis", "catchUpTimeoutMillis", "chainingAllowed", "electionTimeoutMillis",
                   "getLastErrorDefaults", "heartbeatIntervalMillis", "heartbeatTimeoutSecs", "replicaSetId"});
  refuse_unless(settings.document_or_empty("getLastErrorModes").empty(), "getLastErrorModes");
  settings.finish(ErrorCode::InvalidReplicaSetConfig);
}

// `given` may be empty. Its version counts if it is above `version`.
bson::Document complete_config(const Peer& peer, bson::DocumentView given, std::int32_t version) {
  const std::string& name = peer.deployment.replica_set;
  if (!given.empty() && !given["_id"].is_identical_to(bson::Value(name)))
    fail(ErrorCode::InvalidReplicaSetConfig, "the configuration's _id must be '{}', as --replSet has it", name);
  if (given["configsvr"].is_truthy()) fail(ErrorCode::NotImplemented, "Sheaf does not support sharding, or configsvr");
  if (!given.empty()) check_fields(given);
  version = static_cast<std::int32_t>(
      std::clamp<std::int64_t>(bson::truncate_to_integer(given["version"]).value_or(0), version, INT32_MAX - 1));
  const bson::Document usual = Builder()
                                   .add("_id", 0)
                                   .add("host", peer.route.server)
                                   .add("arbiterOnly", false)
                                   .add("buildIndexes", true)
                                   .add("hidden", false)
                                   .add("priority", 1.0)
                                   .add("tags", bson::DocumentView())
                                   .add("secondaryDelaySecs", std::int64_t{0})
                                   .add("votes", 1)
                                   .finish();
  const bson::DocumentView member = given.empty() ? bson::DocumentView(usual) : only_member_of(given);
  Builder config;
  config.add("_id", name).add("version", version).add("term", 1).open_array("members").open_document();
  for (const auto [field, value] : usual) config.add(field, member.contains(field) ? member[field] : value);
  config.close().close().add("protocolVersion", std::int64_t{1}).add("writeConcernMajorityJournalDefault", true);
  return config
      .add("settings", given["settings"].is_document() ? given["settings"].as_document() : bson::DocumentView())
      .finish();
}

void configure(Operation& operation,
               const std::function<bson::Document(const Peer&, const std::optional<bson::Document>&)>& make) {
  const Peer& peer = require_replica_set(operation);
  operation.arguments.finish();
  txn::Engine& engine = operation.instance.engine;
  engine.write_gate().pass(operation.interrupt);
  operation.writer().run_exclusively({Namespace("admin", "$replicaSet")}, [&](txn::Transaction& transaction) {
    write_setting(transaction, replica_set_setting, make(peer, stored_config(peer, transaction)));
  });
  engine.sync().wait_for(engine.snapshots().latest_time());
  if (peer.deployment.controls.announce_primary) peer.deployment.controls.announce_primary();
}

bson::Document current_config(const Operation& operation) {
  const Peer& peer = require_replica_set(operation);
  return stored_config(peer, *operation.reader()).value_or(complete_config(peer, {}, 1));
}

}  // namespace

void run_repl_set_initiate(Operation& operation, Builder& /*reply*/) {
  configure(operation, [&](const Peer& peer, const std::optional<bson::Document>& stored) {
    if (stored) fail(ErrorCode::AlreadyInitialized, "already initialized");  // Programs compare the whole message.
    return complete_config(peer,
                           operation.subject.is_document() ? operation.subject.as_document() : bson::DocumentView(), 1);
  });
}

void run_repl_set_reconfig(Operation& operation, Builder& /*reply*/) {
  if (!operation.subject.is_document() || operation.subject.as_document().empty())
    fail(ErrorCode::InvalidReplicaSetConfig, "replSetReconfig takes a configuration");
  operation.arguments.ignore({"force"});  // No other member has to agree.
  configure(operation, [&](const Peer& peer, const std::optional<bson::Document>& stored) {
    return complete_config(peer, operation.subject.as_document(), (stored ? (*stored)["version"].as_int32() : 1) + 1);
  });
}

void run_repl_set_get_config(Operation& operation, Builder& reply) {
  reply.add("config", current_config(operation));
  if (operation.arguments.flag("commitmentStatus")) reply.add("commitmentStatus", true);
}

// Scripts ask for this until they see a primary.
void run_repl_set_get_status(Operation& operation, Builder& reply) {
  const bson::Document config = current_config(operation);
  const bson::DocumentView member = config["members"].as_array()[0].as_document();
  const txn::Timestamp latest = operation.instance.engine.snapshots().latest_time();
  reply.add("set", config["_id"])
      .add("date", bson::Value(bson::Date{wall_ms()}))
      .add("myState", 1)
      .add("term", std::int64_t{1});
  reply.open_array("members").open_document().add("_id", member["_id"]).add("name", member["host"]).add("health", 1.0);
  reply.add("state", 1)
      .add("stateStr", "PRIMARY")
      .add("uptime", bson::Value::narrowest((steady_ms() - operation.instance.opened_ms) / 1000));
  reply.open_document("optime").add("ts", bson::Value(bson::Timestamp{latest})).add("t", std::int64_t{1}).close();
  reply.add("optimeDate", bson::Value(bson::Date{static_cast<std::int64_t>(latest >> 32) * 1000}));
  reply.add("configVersion", config["version"]).add("self", true).close().close();
}

}  // namespace sheaf::query
