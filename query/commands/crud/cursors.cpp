#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/commands/commands.h"
#include "query/exec/basic_stages.h"
#include "query/pipeline/change_stream.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

constexpr std::int64_t default_first_batch = 101;
constexpr std::int64_t default_await_ms = 1000;
// As in MongoDB, there is room for what a change event or a pipeline adds to a document of the largest size.
constexpr std::size_t max_result_size = bson::max_document_size + 16 * 1024;

// Adds documents to the open array, up to a count and to the size of a document. Returns how many.
std::int64_t fill_batch(Cursor& cursor, std::int64_t wanted, bson::Builder& reply, bool& ended) {
  const std::size_t start = reply.size();
  std::int64_t count = 0;
  for (; count < wanted; ++count) {
    const std::optional<bson::Document> held = std::exchange(cursor.held_over, std::nullopt);
    const std::optional<bson::DocumentView> document = held ? *held : cursor.stage->next();
    if (!document) {
      ended = !cursor.is_tailable || (cursor.stream != nullptr && cursor.stream->is_known_to_be_done());
      return count;
    }
    const std::size_t size = document->bytes().size();
    if (size > max_result_size) {
      fail(ErrorCode::BSONObjectTooLarge, "a result has {} bytes, and may have {}", size, max_result_size);
    }
    if (count > 0 && reply.size() - start + size > bson::max_document_size) {
      cursor.held_over = bson::Document::copy_of(*document);
      return count;
    }
    reply.push(*document);
  }
  ended = !cursor.held_over && cursor.stage->is_known_to_be_done();
  return count;
}

// Nothing unless the cursor is a change stream.
bson::Value end_batch(Cursor& cursor) {
  return cursor.stream != nullptr ? bson::Value(cursor.stream->end_batch(cursor.held_over.has_value())) : bson::Value();
}

void add_cursor_name(const Cursor& cursor, bson::Builder& reply) {
  reply.add("ns", cursor.owner.name);
  if (cursor.snapshot_time) reply.add("atClusterTime", bson::Value(*cursor.snapshot_time));
}

void check_owner(Operation& operation, std::string_view name, const CursorOwner& owner) {
  if (owner.user != operation.rights.owner()) fail(ErrorCode::Unauthorized, "the cursor belongs to another user");
  for (const Need& need : owner.needs) operation.rights.require(need.privilege, need.database);
  if (owner.name != name) fail(ErrorCode::Unauthorized, "the cursor belongs to {}, not to {}", owner.name, name);
  if (owner.session != operation.session_id) {
    const int code = !owner.session ? 50736 : !operation.session_id ? 50737 : 50738;
    fail(ErrorCode{code}, "a cursor can only be read in the session that opened it");
  }
  const bool same_transaction = operation.in_transaction ? owner.transaction == operation.session->transaction()
                                                         : !owner.transaction->is_multi_statement();
  if (!same_transaction) {
    fail(ErrorCode{operation.in_transaction ? 50739 : 50740},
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
  if (cursor.time_left_ms && !cursor.awaits_data) operation.interrupt.set_time_limit(*cursor.time_left_ms);
  operation.awaits_data = cursor.awaits_data;
  const std::int64_t started_ms = steady_ms();
  const std::int64_t wait_until_ms = started_ms + operation.time_limit_ms.value_or(default_await_ms);
  txn::Snapshots& snapshots = operation.instance.engine.snapshots();

  bool ended = false;
  bson::Value resume_token;
  reply.open_array("nextBatch");
  for (;;) {
    const txn::Timestamp seen = snapshots.latest_time();
    check_collection_remains(operation.instance, cursor);
    const std::int64_t count = fill_batch(cursor, wanted, reply, ended);
    resume_token = end_batch(cursor);
    if (count > 0 || ended || !cursor.awaits_data) break;
    if (!snapshots.wait_for_commit_after(seen, wait_until_ms, operation.interrupt)) break;
  }
  reply.close().add("postBatchResumeToken", resume_token);
  // Only a tailable cursor reads past its first snapshot.
  if (cursor.is_tailable && cursor.needs_durable_data) {
    operation.instance.engine.sync().wait_for(snapshots.latest_time());
  }
  if (cursor.time_left_ms) *cursor.time_left_ms -= steady_ms() - started_ms;
  return ended;
}

}  // namespace

void add_first_batch(Operation& operation, std::unique_ptr<Cursor> cursor, std::optional<std::int64_t> batch_size,
                     bson::Builder& reply, bool single_batch) {
  bool ended = false;
  reply.open_document("cursor").open_array("firstBatch");
  fill_batch(*cursor, batch_size.value_or(default_first_batch), reply, ended);
  const bson::Value resume_token = end_batch(*cursor);
  add_cursor_name(*cursor, reply.close().add("postBatchResumeToken", resume_token));
  std::int64_t id = 0;
  if (!ended && !single_batch) {
    cursor->time_left_ms = operation.interrupt.time_left_ms();
    cursor->owner.needs = operation.rights.used();
    id = operation.instance.cursors.add(std::move(cursor), operation.instance.parameters.max_cursors);
  }
  reply.add("id", id).close();
}

void add_first_batch(Operation& operation, std::string cursor_name, std::vector<bson::Document> documents,
                     std::optional<std::int64_t> batch_size, bson::Builder& reply) {
  std::unique_ptr<Cursor> cursor = operation.new_cursor(std::move(cursor_name));
  cursor->stage = make_documents_stage(std::move(documents));
  add_first_batch(operation, std::move(cursor), batch_size.value_or(INT64_MAX), reply);
}

std::optional<std::int64_t> batch_size_in(bson::DocumentView cursor_option) {
  Arguments fields(cursor_option, "cursor");
  const std::optional<std::int64_t> batch_size = fields.count("batchSize");
  fields.finish();
  return batch_size;
}

void run_get_more(Operation& operation, bson::Builder& reply) {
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
    return owner.name == name.full_name() && (owner.user == rights.owner() || rights.has(Privilege::Operate));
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
