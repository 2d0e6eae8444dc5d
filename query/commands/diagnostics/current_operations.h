#pragma once

#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

struct Operation;

// What `currentOp` and `$currentOp` list: the running requests, and then the open transactions that are between two.
// Without `of_all_users`, which needs a privilege, only those of the user who asks.
std::vector<bson::Document> current_operations(Operation& operation, bool of_all_users, bool with_idle_transactions);

}  // namespace sheaf::query
