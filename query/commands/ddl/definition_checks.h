#pragma once

#include "query/catalog/collection.h"

namespace sheaf::query {

struct Operation;

// Finds an index by its name or its key, or throws.
const Index& identify_index(const Collection& collection, bson::ValueView which);

// Throws unless the database's views are sound now that `view` is stored. A user who may read it must also have the
// right to all that it reads, or a view would be a way around a role.
void check_new_view(Operation& operation, txn::Transaction& transaction, const Collection& view);

}  // namespace sheaf::query
