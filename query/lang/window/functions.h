#pragma once

#include "query/lang/window/columns.h"

namespace sheaf::query::window {

// A compiled output of $setWindowFields. The columns that it makes refer to it.
using Function = std::function<ColumnPtr(const Spool& partition, Environment& environment)>;

// Compiles an output such as {$sum: "$price", window: {documents: [-2, 0]}}.
Function parse_function(bson::ValueView specification, const SortPattern& sort, Scope& scope);

}  // namespace sheaf::query::window
