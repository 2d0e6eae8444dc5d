#pragma once

#include "engine/bson/builder.h"
#include "query/service/operation.h"

namespace sheaf::query {

// Adds documents to the open array, up to a count and to the size of a document. Returns how many.
std::int64_t fill_batch(Cursor& cursor, std::int64_t wanted, bson::Builder& reply, bool& ended);

// The token from which a change stream would go on after the batch. Missing for any other cursor.
bson::Value end_batch(Cursor& cursor);

// Notes a batch that is complete. The cursor then no longer refers to the request's trace.
void count_batch(Operation& operation, Cursor& cursor, std::int64_t documents);

void add_cursor_name(const Cursor& cursor, bson::Builder& reply);

// The `cursor` field of a query's reply. The cursor is kept for getMore unless it has ended.
void add_first_batch(Operation& operation, std::unique_ptr<Cursor> cursor, std::optional<std::int64_t> batch_size,
                     bson::Builder& reply, bool single_batch = false);

// The same for results that are at hand already.
void add_first_batch(Operation& operation, std::string cursor_name, std::vector<bson::Document> documents,
                     std::optional<std::int64_t> batch_size, bson::Builder& reply);

// The batch size in an option `cursor: {batchSize: n}`.
std::optional<std::int64_t> batch_size_in(bson::DocumentView cursor_option);

}  // namespace sheaf::query
