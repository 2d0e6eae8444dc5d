#pragma once

#include "query/pipeline/pipeline.h"

namespace sheaf::query {

// What the commands that query a collection do with a view: its stages, followed by those for the query.
// `query` was compiled from `filter` in the scope of `context`.
std::unique_ptr<Execution> open_view(Context& context, const Collection& view, Query query, bson::DocumentView filter);

// Throws unless every view of the database can be read: its stages are valid, the views beneath it have its collation,
// and it neither depends on itself nor lies too deep. A change to one view can break those built on it.
void check_views(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt, std::string_view database);

}  // namespace sheaf::query
