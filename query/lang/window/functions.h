#pragma once

#include "query/lang/window/columns.h"

namespace sheaf::query::window {

// A compiled output of $setWindowFields. The columns that it makes refer to it.
using Function = std::function<ColumnPtr(const PartitionRows& partition, Environment& environment)>;

// Compiles an output such as {$sum: "$price", window: {documents: [-2, 0]}}, and adds to
// `dependencies` what it reads besides the sort's fields.
Function parse_function(bson::ValueView specification, const SortPattern& sort, CompileScope& scope,
                        Dependencies& dependencies);

}  // namespace sheaf::query::window
