#include <unistd.h>

#include <cmath>
#include <fstream>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/base/host.h"
#include "query/catalog/collection_state.h"
#include "query/commands/diagnostics/commands.h"
#include "query/service/auth/peer.h"
#include "query/service/operation.h"
#include "query/service/replies.h"

// The commands that report figures.
namespace sheaf::query {
namespace {

using bson::Builder;

constexpr std::int64_t default_hot_documents = 10;

void add_contention(Instance& instance, std::size_t limit, Builder& out) {
  out.add("expiredTransactions", instance.sessions.counts().expired.load());
  instance.contention.report(limit, out);
}

void add_connections(Instance& instance, Builder& out) {
  const std::int64_t current = instance.connections.size();
  std::int32_t active = 0;
  instance.activities.visit([&](const Activity& activity) { active += activity.info.client.empty() ? 0 : 1; });
  out.add("current", bson::Value::narrowest(current))
      .add("available", bson::Value::narrowest(instance.connections.allowed - current))
      .add("active", active);
  out.add("totalCreated", bson::Value::narrowest(instance.connections.created));
  out.add("rejected", bson::Value::narrowest(instance.connections.rejected));
}

void add_network(Instance& instance, Builder& out) {
  const ConnectionTable& connections = instance.connections;
  out.add("bytesIn", connections.bytes_in.load())
      .add("bytesOut", connections.bytes_out.load())
      .add("numRequests", connections.requests.load());
}

// There is no global lock. The section has the requests that wait for another, and those that run.
void add_queues(Instance& instance, Builder& out) {
  struct Requests {
    std::int32_t readers = 0;
    std::int32_t writers = 0;
  } waiting, running;
  instance.activities.visit([&](const Activity& activity) {
    Requests& requests = activity.wait ? waiting : running;
    ++(activity.info.is_write() ? requests.writers : requests.readers);
  });
  out.add("totalTime", (steady_ms() - instance.opened_ms) * 1000);
  for (const auto& [name, requests] : {std::pair("currentQueue", waiting), std::pair("activeClients", running)}) {
    out.open_document(name)
        .add("total", requests.readers + requests.writers)
        .add("readers", requests.readers)
        .add("writers", requests.writers)
        .close();
  }
}

void add_storage_engine(Instance& instance, Builder& out) {
  out.add("name", "sheaf")
      .add("supportsCommittedReads", true)
      .add("supportsSnapshotReadConcern", true)
      .add("readOnly", false);
  out.add("persistent", instance.engine.options().medium == storage::Medium::Disk);
}

void add_timing(std::string_view name, CollectionUsage::Timing timing, Builder& out) {
  out.open_document(name).add("time", timing.micros).add("count", timing.count).close();
}

void add_use(const CollectionUsage::Figures& figures, Builder& out) {
  constexpr std::string_view names[] = {"insert", "queries", "update",
                                        "remove", "getmore", "commands"};  // In the order of Request.
  CollectionUsage::Timing total;
  for (const auto [count, micros] : figures.by_request) total = {total.count + count, total.micros + micros};
  add_timing("total", total, out);
  add_timing("readLock", figures.by_access[static_cast<int>(CollectionUsage::Access::Reads)], out);
  add_timing("writeLock", figures.by_access[static_cast<int>(CollectionUsage::Access::Writes)], out);
  for (std::size_t kind = 0; kind < std::size(names); ++kind) add_timing(names[kind], figures.by_request[kind], out);
}

void add_memory(Instance& instance, Builder& out) {
  std::int64_t virtual_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> virtual_pages >> resident_pages;
  const auto in_mib = [](std::int64_t bytes) { return bson::Value::narrowest(bytes >> 20); };
  out.add("bits", 64).add("supported", true).add("resident", in_mib(resident_pages * getpagesize()));
  out.add("virtual", in_mib(virtual_pages * getpagesize()));
  out.add("keyTable", in_mib(static_cast<std::int64_t>(instance.engine.keys().memory_used())));
  out.add("pageCache", in_mib(static_cast<std::int64_t>(instance.engine.pages().memory_used())));
  out.add("working", in_mib(static_cast<std::int64_t>(instance.engine.working_memory().used())));
}

void add_metrics(Instance& instance, Builder& out) {
  out.open_document("cursor").open_document("open");
  out.add("total", static_cast<std::int64_t>(instance.cursors.size())).close().close();
  out.open_document("operation").add("writeConflicts", instance.contention.total().conflicts).close();
}

void add_operation_counts(Instance& instance, Builder& out) {
  constexpr std::string_view names[] = {"insert", "query", "update", "delete", "getmore", "command"};
  const auto counts = instance.activities.statements_run();
  for (std::size_t kind = 0; kind < counts.size(); ++kind) out.add(names[kind], counts[kind]);
}

void add_transactions(Instance& instance, Builder& out) {
  const txn::TransactionCounts& counts = instance.sessions.counts();
  const std::int64_t aborted = counts.aborted;
  const std::int64_t committed = counts.committed;
  const std::int64_t started = counts.started;  // This count is read last, so that it is never smaller than the others.
  out.add("currentOpen", started - aborted - committed).add("totalAborted", aborted);
  out.add("totalCommitted", committed).add("totalStarted", started);
}

struct StatusSection {
  std::string_view name;
  void (*add)(Instance&, Builder&);
};

constexpr StatusSection sections[] = {
    {"connections", add_connections},
    {"contention", [](Instance& instance, Builder& out) { add_contention(instance, default_hot_documents, out); }},
    {"globalLock", add_queues},
    {"logicalSessionRecordCache",
     [](Instance& instance, Builder& out) {
       out.add("activeSessionsCount", static_cast<std::int32_t>(instance.sessions.size()));
     }},
    {"mem", add_memory},
    {"metrics", add_metrics},
    {"network", add_network},
    {"opcounters", add_operation_counts},
    {"storageEngine", add_storage_engine},
    {"transactions", add_transactions},
};

}  // namespace

void run_server_status(Operation& operation, Builder& reply) {
  Instance& instance = operation.instance;
  const std::int64_t uptime_ms = steady_ms() - instance.opened_ms;
  reply.add("host", host_name()).add("version", mongodb_version).add("process", "sheaf");
  reply.add("pid", std::int64_t{getpid()}).add("uptime", std::floor(static_cast<double>(uptime_ms) / 1000));
  reply.add("uptimeMillis", uptime_ms)
      .add("uptimeEstimate", uptime_ms / 1000)
      .add("localTime", bson::Value(bson::Date{wall_ms()}));
  for (const StatusSection& section : sections) {
    const bson::ValueView wanted = operation.arguments.any(section.name);
    if (!wanted.is_missing() && !wanted.is_truthy()) continue;
    section.add(instance, reply.open_document(section.name));
    reply.close();
  }
  if (const Peer* peer = operation.peer; peer != nullptr && !peer->deployment.replica_set.empty()) {
    reply.open_document("repl")
        .add("setName", peer->deployment.replica_set)
        .add("isWritablePrimary", true)
        .add("ismaster", true)
        .add("secondary", false);
    reply.add("me", peer->route.server).open_array("hosts").push(peer->route.server).close().close();
  }
  // Monitors name the sections of every kind of server, and as in MongoDB they get those that there are.
  operation.arguments.ignore_rest();
}

void run_contention(Operation& operation, Builder& reply) {
  add_contention(operation.instance, operation.arguments.count("limit").value_or(default_hot_documents), reply);
}

void run_top(Operation& operation, Builder& reply) {
  const auto reader = operation.reader();
  reply.open_document("totals").add("note", "all times in microseconds");
  for (const Namespace& name : Catalog::list(*reader)) {
    add_use(operation.instance.catalog.find(*reader, name)->state->usage().figures(),
            reply.open_document(name.full_name()));
    reply.close();
  }
  reply.close();
}

}  // namespace sheaf::query
