#pragma once

#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

struct Operation;

// The rows of $listSessions and $listLocalSessions, which have the same options.
std::vector<bson::Document> list_sessions(Operation& operation, bson::DocumentView given);

}  // namespace sheaf::query
