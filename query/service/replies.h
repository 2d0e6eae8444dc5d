#pragma once

#include <memory>
#include <optional>

#include "query/service/operation.h"

// The parts that several commands' replies share.
namespace sheaf::query {

// Clients choose their features by this, so it names the MongoDB whose behaviour Sheaf follows.
inline constexpr std::string_view mongodb_version = "8.0.0";

// `code`, `codeName`, `errmsg` and the error's details.
void add_error_fields(const Error& error, bson::Builder& out);

void add_cluster_time(bson::Timestamp time, bson::Builder& reply);

}  // namespace sheaf::query
