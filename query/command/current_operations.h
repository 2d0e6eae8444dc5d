#pragma once

#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

class Instance;

// What `currentOp` and `$currentOp` list: the running requests, and then the open transactions that are between two.
std::vector<bson::Document> current_operations(Instance& instance, bool with_idle_transactions);

}  // namespace sheaf::query
