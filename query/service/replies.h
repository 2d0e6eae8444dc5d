#pragma once

#include <memory>
#include <optional>

#include "query/service/operation.h"

// The parts that several commands' replies share.
namespace sheaf::query {

// Clients choose their features by this, so it names the MongoDB whose behaviour Sheaf follows.
inline constexpr std::string_view mongodb_version = "8.0.0";

std::string host_name();

// `code`, `codeName`, `errmsg` and the error's details.
void add_error_fields(const Error& error, bson::Builder& out);

void add_cluster_time(bson::Timestamp time, bson::Builder& reply);

// The `cursor` field of a query's reply. The cursor is kept for getMore unless it has ended.
void add_first_batch(Operation& operation, std::unique_ptr<Cursor> cursor, std::optional<std::int64_t> batch_size,
                     bson::Builder& reply, bool single_batch = false);

// The same for results that are at hand already.
void add_first_batch(Operation& operation, std::string cursor_name, std::vector<bson::Document> documents,
                     std::optional<std::int64_t> batch_size, bson::Builder& reply);

// The batch size in an option `cursor: {batchSize: n}`.
std::optional<std::int64_t> batch_size_in(bson::DocumentView cursor_option);

}  // namespace sheaf::query
