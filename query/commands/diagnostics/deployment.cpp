#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/host.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/auth/peer.h"
#include "query/service/repair/backup.h"
#include "query/service/replies.h"

// The commands about the server and its machine.
namespace sheaf::query {
namespace {

using bson::Builder;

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
  reply.add_fields(operation.require_peer().deployment.command_line);
}

void run_get_log(Operation& operation, Builder& reply) {
  const Deployment& deployment = operation.require_peer().deployment;
  operation.require_subject();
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

void run_whats_my_uri(Operation& operation, Builder& reply) { reply.add("you", operation.require_peer().route.client); }

void run_fsync(Operation& operation, Builder& reply) {
  const bool locks = operation.arguments.truth("lock").value_or(false);
  operation.arguments.ignore({"fsyncLockAcquisitionTimeoutMillis"});  // Taking the lock waits for no transaction.
  operation.arguments.finish();
  txn::Engine& engine = operation.instance.engine;
  if (!locks) {
    engine.sync().wait_for(engine.snapshots().latest_time());
    reply.add("numFiles", 1);
    return;
  }
  const std::int64_t count = engine.lock_writes(operation.interrupt);
  // A shutdown that began meanwhile has not seen this lock.
  try {
    operation.instance.shutdown.check();
  } catch (const Error&) {
    engine.unlock_writes();
    throw;
  }
  reply.add("info", "writes wait until fsyncUnlock").add("lockCount", count);
}

void run_fsync_unlock(Operation& operation, Builder& reply) {
  operation.arguments.finish();
  const std::optional<std::int64_t> count = operation.instance.engine.unlock_writes();
  if (!count) fail(ErrorCode::IllegalOperation, "writes are not locked");
  reply.add("info", *count > 0 ? "writes are still locked" : "writes go on").add("lockCount", *count);
}

void run_log_rotate(Operation& operation, Builder& /*reply*/) {
  const ServerControls& controls = operation.require_peer().deployment.controls;
  operation.arguments.finish();
  if (operation.subject.is_string() && operation.subject.as_string() != "server")
    fail(ErrorCode::NoSuchKey, "the only log is 'server'");
  if (!controls.rotate_log)
    fail(ErrorCode::CommandNotSupported, "the log belongs to the program that serves this store");
  controls.rotate_log();
}

void run_shutdown(Operation& operation, Builder& /*reply*/) {
  const Peer& peer = operation.require_peer();
  operation.arguments.ignore({"force", "timeoutSecs"});  // They are about waiting for replicas.
  operation.arguments.finish();
  if (!peer.deployment.requires_login && !peer.route.is_local)
    fail(ErrorCode::Unauthorized, "without --auth, shutdown must come from the server's own machine");
  if (!peer.deployment.controls.shut_down)
    fail(ErrorCode::CommandNotSupported, "only the program that serves this store can stop serving it");
  peer.deployment.controls.shut_down();
}

}  // namespace sheaf::query
