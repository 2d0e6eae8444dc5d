#pragma once

#include <optional>

#include "engine/bson/view.h"

namespace sheaf::query {

class Instance;

// Does what a `find` with this filter and no option does outside a session, if the filter only names an _id. Building,
// parsing and planning that command would cost several times as much as the lookup.
//
// Returns the document, or null if there is none. It returns nothing in every other case, a failure among them, and
// the caller then runs the command.
std::optional<SharedBytes> try_find_by_id(Instance& instance, std::string_view database, std::string_view collection,
                                          bson::DocumentView filter) noexcept;

}  // namespace sheaf::query
