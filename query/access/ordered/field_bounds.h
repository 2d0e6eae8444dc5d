#pragma once

#include <functional>

#include "query/access/bounds/bounds.h"
#include "query/access/index_type.h"

namespace sheaf::query {

// Whether an index type can search a field by such bounds.
using BoundsTest = std::function<bool(std::size_t field, const Bounds& bounds)>;

// Whether the partial filter of the index, if it has one, passes every document that the request asks for.
bool implies_partial_filter(const Index& index, const AccessRequest& request, bool same_collation);

// Gives the fields the intervals that the request's conditions allow, and adds the result to `paths`. Only one
// condition can bound a field that has arrays, so if several could, it adds a path for each: which is rarest shows only
// when they run. `is_usable` may be null.
void add_bounded_paths(const Index& index, std::vector<KeyField> fields, const AccessRequest& request,
                       const BoundsTest& is_usable, std::vector<AccessPath>& paths);

}  // namespace sheaf::query
