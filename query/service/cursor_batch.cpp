#include "query/service/cursor_batch.h"

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/service/changes/change_stream.h"

namespace sheaf::query {
namespace {

constexpr std::int64_t default_first_batch = 101;

// As in MongoDB, there is room for what a change event or a pipeline adds to a document of the largest size.
constexpr std::size_t max_result_size = bson::max_document_size + 16 * 1024;

}  // namespace

std::int64_t fill_batch(Cursor& cursor, std::int64_t wanted, bson::Builder& reply, bool& ended) {
  const std::size_t start = reply.size();
  std::int64_t count = 0;
  for (; count < wanted; ++count) {
    const std::optional<bson::Document> held = std::exchange(cursor.held_over, std::nullopt);
    const std::optional<bson::DocumentView> document =
        held ? *held : cursor.next(wanted == INT64_MAX ? all_rows : wanted - count);
    if (!document) {
      ended = !cursor.is_tailable || (cursor.stream != nullptr && cursor.stream->is_invalidated());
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
  ended = !cursor.held_over && cursor.is_exhausted();
  return count;
}

bson::Value end_batch(Cursor& cursor) {
  return cursor.stream != nullptr ? bson::Value(cursor.stream->end_batch(cursor.held_over.has_value())) : bson::Value();
}

void count_batch(Operation& operation, Cursor& cursor, std::int64_t documents) {
  operation.trace.returned = documents;
  cursor.returned += documents;
  ++cursor.batches;
  cursor.context.end_trace();
}

void add_cursor_name(const Cursor& cursor, bson::Builder& reply) {
  reply.add("ns", cursor.owner.name);
  if (cursor.snapshot_time) reply.add("atClusterTime", bson::Value(*cursor.snapshot_time));
}

void add_first_batch(Operation& operation, std::unique_ptr<Cursor> cursor, std::optional<std::int64_t> batch_size,
                     bson::Builder& reply, bool single_batch) {
  bool ended = false;
  reply.open_document("cursor").open_array("firstBatch");
  count_batch(operation, *cursor, fill_batch(*cursor, batch_size.value_or(default_first_batch), reply, ended));
  const bson::Value resume_token = end_batch(*cursor);
  add_cursor_name(*cursor, reply.close().add("postBatchResumeToken", resume_token));
  std::int64_t id = 0;
  if (!ended && !single_batch) {
    cursor->time_left_ms = operation.interrupt.time_left_ms();
    cursor->origin = abridge_command(operation.command);
    cursor->opened_ms = steady_ms();
    cursor->owner.needs = operation.rights.used();
    id = operation.instance.cursors.add(std::move(cursor), operation.instance.parameters.max_cursors);
  }
  reply.add("id", id).close();
}

void add_first_batch(Operation& operation, std::string cursor_name, std::vector<bson::Document> documents,
                     std::optional<std::int64_t> batch_size, bson::Builder& reply) {
  std::unique_ptr<Cursor> cursor = operation.new_cursor(std::move(cursor_name));
  Plan plan;
  plan.emplace_back(node::Values{std::make_shared<const std::vector<bson::Document>>(std::move(documents))});
  cursor->query.emplace(cursor->context, std::move(plan));
  add_first_batch(operation, std::move(cursor), batch_size.value_or(INT64_MAX), reply);
}

std::optional<std::int64_t> batch_size_in(bson::DocumentView cursor_option) {
  Arguments fields(cursor_option, "cursor");
  const std::optional<std::int64_t> batch_size = fields.count("batchSize");
  fields.finish();
  return batch_size;
}

}  // namespace sheaf::query
