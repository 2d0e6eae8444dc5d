#pragma once

#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

struct Operation;

// Returns what `currentOp` and `$currentOp` list: the running requests, and then the open transactions that are between
// two requests. Without `of_all_users`, which needs a privilege, it lists only those of the user who asks.
std::vector<bson::Document> current_operations(Operation& operation, bool of_all_users, bool with_idle_transactions);

}  // namespace sheaf::query
