#pragma once

#include <functional>
#include <span>

#include "query/exec/modify/write_context.h"

namespace sheaf::query {

// Loads a time series faster than insert_documents() would, by writing each few thousand measurements in the order of
// their sources, in which their keys follow each other. `next` is 0, and it and `inserted` are as for that function.
// This one leaves all the documents if they are few or `name` is no time series, and stops short of any that is
// refused.
void insert_by_source(const WriteContext& context, const Namespace& name, std::span<const bson::DocumentView> documents,
                      std::size_t& next, const std::function<void(std::size_t)>& inserted);

}  // namespace sheaf::query
