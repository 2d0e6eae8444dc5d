#pragma once

#include "query/exec/modify/write_context.h"

namespace sheaf::query {

struct Operation;

// Creates the database's system.profile unless it exists. Throws if that is not a capped collection.
void ensure_profile_collection(const WriteContext& context, std::string_view database);

// Adds an entry for a request that has ended, if its database's profiler wants it. An entry that cannot be written at
// once is dropped.
void profile(const Operation& operation, std::int64_t micros, std::size_t reply_bytes);

}  // namespace sheaf::query
