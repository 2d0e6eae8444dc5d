#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/auth/peer.h"
#include "query/service/repair/backup.h"
#include "query/service/replies.h"

// The commands about the server and its machine.
namespace sheaf::query {
namespace {

using bson::Builder;

const Peer& require_peer(const Operation& operation) {
  if (operation.peer == nullptr) fail(ErrorCode::CommandNotSupported, "{} needs a server", operation.name);
  return *operation.peer;
}

const Peer& require_replica_set(const Operation& operation) {
  const Peer& peer = require_peer(operation);
  if (peer.deployment.replica_set.empty()) fail(ErrorCode::NoReplicationEnabled, "the server runs without --replSet");
  return peer;
}

}  // namespace

void run_backup(Operation& operation, Builder& reply) {
  if (operation.peer != nullptr && !operation.peer->route.is_local) {
    fail(ErrorCode::Unauthorized, "a backup is written on the server's machine, so it must be asked for from there");
  }
  const std::string path(operation.subject.is_string() ? operation.subject.as_string() : "");
  if (!std::filesystem::path(path).is_absolute() || path.find('\0') != std::string::npos) {
    fail(ErrorCode::BadValue, "backup takes the absolute path of a directory");
  }
  operation.arguments.finish();
  const Backup backup = back_up(operation.instance.catalog, path, operation.interrupt);
  reply.add("atClusterTime", bson::Value(bson::Timestamp{backup.time})).add("bytes", backup.bytes);
}

void run_get_cmd_line_opts(Operation& operation, Builder& reply) {
  reply.add_fields(require_peer(operation).deployment.command_line);
}

void run_get_log(Operation& operation, Builder& reply) {
  const Deployment& deployment = require_peer(operation).deployment;
  if (!operation.subject.is_string()) fail(ErrorCode::TypeMismatch, "getLog takes the name of a log");
  const std::string_view name = operation.subject.as_string();
  if (name == "*") {
    reply.open_array("names").push("global").push("startupWarnings").close();
    return;
  }
  if (name != "global" && name != "startupWarnings") fail(ErrorCode::OperationFailed, "there is no log '{}'", name);
  const Log::Tail tail = name == "global" ? deployment.log->tail()
                                          : Log::Tail{.total = std::ssize(deployment.startup_warnings),
                                                      .lines = deployment.startup_warnings};
  reply.add("totalLinesWritten", bson::Value::narrowest(tail.total)).open_array("log");
  for (const std::string& line : tail.lines) reply.push(line);
  reply.close();
}

void run_host_info(Operation& /*operation*/, Builder& reply) {
  utsname kernel{};
  uname(&kernel);
  reply.open_document("system").add("currentTime", bson::Value(bson::Date{wall_ms()})).add("hostname", host_name());
  reply.add("cpuAddrSize", 64).add("memSizeMB", std::int64_t{sysconf(_SC_PHYS_PAGES) * getpagesize() >> 20});
  reply.add("numCores", static_cast<std::int32_t>(std::thread::hardware_concurrency())).add("cpuArch", kernel.machine);
  reply.close().open_document("os").add("type", kernel.sysname).add("version", kernel.release).close();
  reply.open_document("extra").close();
}

// Scripts that set up MongoDB for transactions ask for this until they see a primary.
void run_repl_set_get_status(Operation& operation, Builder& reply) {
  const Peer& peer = require_replica_set(operation);
  reply.add("set", peer.deployment.replica_set).add("date", bson::Value(bson::Date{wall_ms()})).add("myState", 1);
  reply.open_array("members").open_document().add("_id", 0).add("name", peer.route.server).add("health", 1.0);
  reply.add("state", 1).add("stateStr", "PRIMARY").add("self", true).close().close();
}

void run_repl_set_initiate(Operation& operation, Builder& /*reply*/) {
  fail(ErrorCode::AlreadyInitialized, "the set {} is initialized already, with this server as its only member",
       require_replica_set(operation).deployment.replica_set);
}

}  // namespace sheaf::query
