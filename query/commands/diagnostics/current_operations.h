#pragma once

#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

struct Operation;

// The rows of $currentOp: the running requests, and then whichever of idle transactions, cursors and connections the
// options ask for. Without allUsers, which needs a privilege, it lists only those of the user who asks.
std::vector<bson::Document> list_current_operations(Operation& operation, bson::DocumentView given);

}  // namespace sheaf::query
