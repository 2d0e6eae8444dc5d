#pragma once

#include <functional>
#include "query/exec/operator.h"

#include "query/lang/project/projection.h"

namespace sheaf::query {

// Sorts the rows of `site.input` by the bytes that `key_of` appends to an empty key, keeping ties in their order.
using SortKeyFunction = std::function<void(const Row&, std::string& key)>;
OperatorPtr open_sort(OperatorSite& site, SortKeyFunction key_of, std::optional<std::size_t> limit = {},
                      const Projection* narrowing = nullptr);

}  // namespace sheaf::query
