#include "query/commands/diagnostics/current_operations.h"

#include <algorithm>
#include <map>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/access/subject.h"
#include "query/commands/diagnostics/commands.h"
#include "query/lang/match/filter.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using OpenTransaction = txn::SessionTable::OpenTransaction;

struct Listing {
  bool of_all_users = false;
  bool with_idle_transactions = true;
  bool with_idle_cursors = false;
  bool with_idle_connections = false;
};

void add_session(const txn::SessionId& id, Builder& out) {
  out.open_document("lsid").add("id", bson::uuid_value(id.uuid)).close();
}

void add_client(std::string_view client, std::int32_t connection_id, std::string_view application, Builder& out) {
  if (!client.empty()) out.add("connectionId", connection_id).add("client", client);
  if (!application.empty()) out.add("appName", application);
}

void list_idle_cursors(const CursorTable& cursors, std::optional<std::uint64_t> owner,
                       std::vector<bson::Document>& entries) {
  const auto as_date = [offset_ms = wall_ms() - steady_ms()](std::int64_t time_ms) {
    return bson::Value(bson::Date{time_ms + offset_ms});
  };
  cursors.visit_idle([&](std::int64_t id, const Cursor& cursor, std::int64_t used_ms) {
    if (owner && cursor.owner.user != owner) return;
    Builder out;
    out.add("type", "idleCursor").add("ns", cursor.owner.name);
    if (cursor.owner.session) add_session(*cursor.owner.session, out);
    out.open_document("cursor")
        .add("cursorId", id)
        .add("createdDate", as_date(cursor.opened_ms))
        .add("lastAccessDate", as_date(used_ms));
    out.add("nDocsReturned", cursor.returned)
        .add("nBatchesReturned", cursor.batches)
        .add("noCursorTimeout", cursor.owner.never_times_out);
    out.add("tailable", cursor.is_tailable)
        .add("awaitData", cursor.awaits_data)
        .add("originatingCommand", cursor.origin);
    entries.push_back(out.close().finish());
  });
}

void list_idle_connections(Instance& instance, std::vector<bson::Document>& entries) {
  std::map<std::int32_t, ConnectionTable::Entry> idle = instance.connections.list();
  instance.activities.visit([&](const Activity& activity) { idle.erase(activity.info.connection_id); });
  for (const auto& [id, connection] : idle) {
    Builder out;
    add_client(connection.client, id, connection.application, out.add("type", "op").add("active", false));
    entries.push_back(out.finish());
  }
}

// Lists the requests and transactions, which go on running meanwhile.
class OperationLister {
 public:
  // Given an owner, the list has only what belongs to that owner.
  OperationLister(Instance& instance, std::optional<std::uint64_t> owner)
      : instance_(instance), transactions_(instance.sessions.open_transactions()) {
    std::erase_if(transactions_, [&](const OpenTransaction& open) { return owner && open.session.owner != owner; });
    instance.activities.visit([&](const Activity& activity) {
      if (!owner || activity.info.owner == owner) note(activity);
    });
    std::ranges::sort(requests_, {}, &Running::started_ns);
    std::ranges::sort(transactions_, {}, &OpenTransaction::began_ms);
  }

  std::vector<bson::Document> list(bool with_idle_transactions) const {
    std::vector<bson::Document> entries;
    entries.reserve(requests_.size() + transactions_.size());
    for (const Running& request : requests_) entries.push_back(describe(request));
    for (const OpenTransaction& transaction : transactions_) {
      const auto is_its_statement = [&](const Running& request) { return request.transaction_id == transaction.id; };
      if (with_idle_transactions && std::ranges::none_of(requests_, is_its_statement)) {
        entries.push_back(describe(transaction));
      }
    }
    return entries;
  }

 private:
  struct Running {
    bson::Document fields;
    std::int64_t started_ns;
    std::uint64_t transaction_id;  // A transaction has the id of its first request.
    std::optional<std::int64_t> transaction_number;
  };

  void note(const Activity& activity) {
    const Activity::RequestInfo& info = activity.info;
    const std::int64_t running_us = (steady_ns() - activity.started_ns) / 1000;
    Builder out;
    out.add("type", "op").add("active", true).add("opid", activity.id);
    add_client(info.client, info.connection_id, info.application, out);
    if (info.session) add_session(*info.session, out);
    out.add("secs_running", running_us / 1'000'000).add("microsecs_running", running_us);
    out.add("op", info.kind_name()).add("ns", info.target());
    out.add("command", abridge_command(info.command));
    out.add("waitingForLock", activity.wait.has_value());
    if (activity.wait) note_wait(*activity.wait, out);

    const auto open = std::ranges::find_if(transactions_, [&](const OpenTransaction& transaction) {
      return transaction.session == info.session && transaction.number == info.transaction_number;
    });
    requests_.push_back({.fields = out.finish(),
                         .started_ns = activity.started_ns,
                         .transaction_id = open != transactions_.end() ? open->id : activity.id,
                         .transaction_number = info.transaction_number});
  }

  void note_wait(const Activity::Wait& wait, Builder& out) {
    const std::string name(wait.name);
    const bool is_key = wait.awaited == Activity::Awaited::Key;
    const bson::Document subject =
        is_key ? bson::Document::copy_of(fields_of(wait.subject)) : Builder().add("ns", name).finish();
    out.open_document("waitingFor").add_fields(subject).add("micros", (steady_ns() - wait.since_ns) / 1000);
    out.open_array("heldBy");
    txn::Engine& engine = instance_.engine;
    for (const std::uint64_t holder :
         is_key ? std::vector{engine.keys().demand_for(name).holder} : engine.locks().sharer_ids(name)) {
      if (holder == 0) continue;
      out.push(static_cast<std::int32_t>(holder));
      ++waited_for_[holder][std::string(subject.bytes())];
    }
    out.close().close();
  }

  void add_transaction(std::uint64_t id, std::int64_t number, Builder& out) const {
    out.open_document("transaction").add("opid", static_cast<std::int32_t>(id));
    out.open_document("parameters").add("txnNumber", number).add("autocommit", false);
    const auto open = std::ranges::find(transactions_, id, &OpenTransaction::id);
    if (open != transactions_.end()) {
      out.open_document("readConcern").add("level", open->is_serializable ? "serializable" : "snapshot").close();
      out.close().add("timeOpenMicros", (steady_ms() - open->began_ms) * 1000);
      out.add("bytesWritten", static_cast<std::int64_t>(open->written_bytes));
    } else {
      out.close();
    }
    out.close().open_array("holds");
    if (const auto held = waited_for_.find(id); held != waited_for_.end()) {
      for (const auto& [subject, waiting] : held->second) {
        out.open_document().add_fields(fields_of(subject)).add("waiting", waiting).close();
      }
    }
    out.close();
  }

  bson::Document describe(const Running& request) const {
    Builder out;
    out.add_fields(request.fields);
    if (request.transaction_number) add_transaction(request.transaction_id, *request.transaction_number, out);
    return out.finish();
  }

  bson::Document describe(const OpenTransaction& transaction) const {
    Builder out;
    out.add("type", "idleSession").add("active", false).add("opid", static_cast<std::int32_t>(transaction.id));
    add_session(transaction.session, out);
    add_transaction(transaction.id, transaction.number, out.add("waitingForLock", false));
    return out.finish();
  }

  Instance& instance_;
  std::vector<OpenTransaction> transactions_;
  std::vector<Running> requests_;
  // How many requests wait, by the id of the transaction that they wait for and then by subject.
  std::map<std::uint64_t, std::map<std::string, std::int32_t>> waited_for_;
};

// A connection belongs to no user between its requests, so idle ones are listed only to those who see everything.
std::vector<bson::Document> list_operations(Operation& operation, Listing listing) {
  if (listing.of_all_users) operation.rights.require(Action::Inprog);
  const auto owner = listing.of_all_users ? std::nullopt : std::optional(operation.rights.owner());
  std::vector<bson::Document> entries = OperationLister(operation.instance, owner).list(listing.with_idle_transactions);
  if (listing.with_idle_cursors) list_idle_cursors(operation.instance.cursors, owner, entries);
  if (listing.with_idle_connections && (listing.of_all_users || !operation.rights.are_checked()))
    list_idle_connections(operation.instance, entries);
  return entries;
}

}  // namespace

std::vector<bson::Document> list_current_operations(Operation& operation, bson::DocumentView given) {
  Arguments options(given, "$currentOp");
  const Listing listing{.of_all_users = options.flag("allUsers"),
                        .with_idle_transactions = options.boolean("idleSessions").value_or(true),
                        .with_idle_cursors = options.flag("idleCursors"),
                        .with_idle_connections = options.flag("idleConnections")};
  options.ignore({"localOps", "targetAllNodes", "truncateOps"});
  options.finish(ErrorCode::FailedToParse);
  return list_operations(operation, listing);
}

// Every field that is not an option is a condition on the entries.
void run_current_op(Operation& operation, Builder& reply) {
  const Listing listing{.of_all_users = !operation.arguments.truth("$ownOps").value_or(false),
                        .with_idle_connections = operation.arguments.truth("$all").value_or(false)};
  operation.arguments.ignore({"$truncateOps"});
  CompileScope scope;
  const Filter filter = Filter::parse(operation.arguments.take_rest(), scope);
  Environment environment{.interrupt = &operation.interrupt};
  reply.open_array("inprog");
  for (const bson::Document& entry : list_operations(operation, listing)) {
    if (!filter.matches(entry, environment)) continue;
    if (reply.size() + entry.bytes().size() > bson::max_document_size) {
      fail(ErrorCode::BSONObjectTooLarge, "the list of operations is too long: filter it, or use $currentOp");
    }
    reply.push(entry);
  }
  reply.close();
  if (operation.instance.engine.write_gate().is_closed()) reply.add("fsyncLock", true);
}

// As in MongoDB, an operation that has ended already is no error. Stopping another user's needs killop.
void run_kill_op(Operation& operation, Builder& reply) {
  const std::optional<std::int64_t> id = bson::exact_integer(operation.arguments.required("op"));
  if (!id) fail(ErrorCode::BadValue, "killOp's 'op' is the opid that currentOp gives");
  operation.arguments.finish();
  const Rights& rights = operation.rights;
  const auto owner = rights.has(Action::Killop) ? std::nullopt : std::optional(rights.owner());
  bool is_found = operation.instance.sessions.kill_transaction(*id, owner);
  operation.instance.activities.visit([&](const Activity& activity) {
    if (activity.id != id || (owner && activity.info.owner != owner)) return;
    activity.info.interrupt->trigger(ErrorCode::Interrupted);
    is_found = true;
  });
  if (!is_found) operation.rights.require(Action::Killop);
  reply.add("info", "the operation was told to stop");
}

}  // namespace sheaf::query
