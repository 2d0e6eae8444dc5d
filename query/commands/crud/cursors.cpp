#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/commands/crud/commands.h"
#include "query/service/changes/change_stream.h"
#include "query/service/cursor_batch.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

constexpr std::int64_t default_await_ms = 1000;
void check_owner(Operation& operation, std::string_view name, const CursorOwner& owner) {
  if (owner.user != operation.rights.owner()) fail(ErrorCode::Unauthorized, "the cursor belongs to another user");
  for (const RequiredAction& need : owner.needs) operation.rights.require(need.action, need.database, need.collection);
  if (owner.name != name) fail(ErrorCode::Unauthorized, "the cursor belongs to {}, not to {}", owner.name, name);
  if (owner.session != operation.session_id) {
    const ErrorCode code = !owner.session          ? ErrorCode::CursorHasNoSession
                           : !operation.session_id ? ErrorCode::CursorNeedsSession
                                                   : ErrorCode::CursorOfAnotherSession;
    fail(code, "a cursor can only be read in the session that opened it");
  }
  const bool same_transaction = operation.in_transaction ? owner.transaction == operation.session->transaction()
                                                         : !owner.transaction->is_multi_statement();
  if (!same_transaction) {
    fail(operation.in_transaction ? ErrorCode::CursorNotOfThisTransaction : ErrorCode::CursorNeedsTransaction,
         "a cursor can only be read in the transaction that opened it");
  }
}

// The cursor's snapshot could go on serving a dropped collection, but MongoDB's clients expect to be told.
void check_collection_remains(Instance& instance, const Cursor& cursor) {
  if (cursor.collection_id == 0 || cursor.snapshot_time || cursor.owner.transaction->is_multi_statement()) return;
  txn::Transaction now(instance.engine);
  const CollectionPtr collection = instance.catalog.find(now, Namespace::parse(cursor.owner.name));
  if (!collection || collection->id != cursor.collection_id) {
    fail(ErrorCode::QueryPlanKilled, "{} was dropped or renamed under the cursor", cursor.owner.name);
  }
}

// Returns whether the cursor has ended.
bool add_next_batch(Operation& operation, Cursor& cursor, std::int64_t wanted, bson::Builder& reply) {
  cursor.context.environment.interrupt = &operation.interrupt;
  cursor.context.settings.trace = &operation.trace;
  if (cursor.time_left_ms && !cursor.awaits_data) operation.interrupt.set_time_limit(*cursor.time_left_ms);
  operation.awaits_data = cursor.awaits_data;
  const std::int64_t started_ms = steady_ms();
  const std::int64_t wait_until_ms = started_ms + operation.time_limit_ms.value_or(default_await_ms);
  txn::Snapshots& snapshots = operation.instance.engine.snapshots();

  bool ended = false;
  std::int64_t count = 0;
  bson::Value resume_token;
  reply.open_array("nextBatch");
  for (;;) {
    const txn::Timestamp seen = snapshots.latest_time();
    check_collection_remains(operation.instance, cursor);
    count = fill_batch(cursor, wanted, reply, ended);
    resume_token = end_batch(cursor);
    if (count > 0 || ended || !cursor.awaits_data) break;
    if (!snapshots.wait_for_commit_after(seen, wait_until_ms, operation.interrupt)) break;
  }
  reply.close().add("postBatchResumeToken", resume_token);
  count_batch(operation, cursor, count);
  // Only a tailable cursor reads past its first snapshot.
  if (cursor.is_tailable && cursor.needs_durable_data) {
    operation.instance.engine.sync().wait_for(snapshots.latest_time());
  }
  if (cursor.time_left_ms) *cursor.time_left_ms -= steady_ms() - started_ms;
  return ended;
}

}  // namespace

void run_get_more(Operation& operation, bson::Builder& reply) {
  operation.require_subject();
  if (operation.subject.type() != bson::Type::Int64) fail(ErrorCode::TypeMismatch, "a cursor id is a long");
  const std::int64_t id = operation.subject.as_int64();
  const Namespace name(operation.database, operation.arguments.required("collection", &Arguments::string));
  const std::int64_t batch_size = operation.arguments.count("batchSize").value_or(0);
  operation.arguments.finish();

  CursorTable& cursors = operation.instance.cursors;
  std::unique_ptr<Cursor> cursor = cursors.take(
      id, operation.interrupt, [&](const CursorOwner& owner) { check_owner(operation, name.full_name(), owner); });
  if (operation.time_limit_ms && !cursor->awaits_data) {
    cursors.give_back(id, std::move(cursor));
    fail(ErrorCode::BadValue, "getMore takes maxTimeMS only for a cursor with awaitData");
  }
  try {
    const bool ended =
        add_next_batch(operation, *cursor, batch_size > 0 ? batch_size : INT64_MAX, reply.open_document("cursor"));
    add_cursor_name(*cursor, reply);
    reply.add("id", ended ? 0 : id).close();
    cursors.give_back(id, ended ? nullptr : std::move(cursor));
  } catch (...) {
    cursors.give_back(id, nullptr);
    throw;
  }
}

void run_kill_cursors(Operation& operation, bson::Builder& reply) {
  if (!operation.subject.is_string()) fail(ErrorCode::TypeMismatch, "killCursors takes the name of a collection");
  const Namespace name(operation.database, operation.subject.as_string());
  const bson::ArrayView ids = operation.arguments.required("cursors", &Arguments::array);
  operation.arguments.finish();
  for (const bson::ValueView id : ids) {
    if (id.type() != bson::Type::Int64) fail(ErrorCode::TypeMismatch, "a cursor id is a long");
  }

  const Rights& rights = operation.rights;
  const auto may_go = [&](const CursorOwner& owner) {
    return owner.name == name.full_name() && (owner.user == rights.owner() || rights.has(Action::KillAnyCursor));
  };
  bson::Builder killed(bson::Type::Array);
  bson::Builder not_found(bson::Type::Array);
  for (const bson::ValueView id : ids) {
    (operation.instance.cursors.kill(id.as_int64(), may_go) ? killed : not_found).push(id);
  }
  reply.add("cursorsKilled", killed.finish_value()).add("cursorsNotFound", not_found.finish_value());
  reply.open_array("cursorsAlive").close().open_array("cursorsUnknown").close();
}

}  // namespace sheaf::query
