#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "query/lang/update/array_filters.h"
#include "query/lang/update/modifier.h"

namespace sheaf::query {

struct Edit {
  std::string_view path;
  const UpdateModifier* modifier;
};

// Sorts edits by path_precedes(). Throws `on_conflict` if two of their paths conflict.
void sort_edits(std::span<Edit> edits, ErrorCode on_conflict = ErrorCode::ConflictingUpdateOperators);

// Applies sorted edits, whose paths have no `$` left, to `context.original`. Returns nothing if none of them changes
// it. Fields are visited in the order of the edits, which decides the error when there are several.
std::optional<bson::Document> apply_edits(std::span<const Edit> edits, const ArrayFilters& array_filters,
                                          const UpdateContext& context);

}  // namespace sheaf::query
