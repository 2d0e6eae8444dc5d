#pragma once

#include "query/pipeline/pipeline.h"

namespace sheaf::query {

// What the commands that query a collection do with a view: its stages, followed by those for the query.
// `query` was compiled from `filter` in the scope of `context`.
std::unique_ptr<Execution> open_view(Context& context, const Collection& view, Query query, bson::DocumentView filter);

// Throws unless a view that the transaction has just stored can be read: its stages, their collations, and that it
// neither depends on itself nor lies too deep.
void check_view(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt, const Collection& view);

}  // namespace sheaf::query
