#pragma once

#include "query/access/index_type.h"

namespace sheaf::query {

// The cursor for any index whose keys are a sort key for each field of its paths.
std::unique_ptr<IndexCursor> open_key_ranges(const AccessPath& path, txn::Transaction& transaction);

}  // namespace sheaf::query
