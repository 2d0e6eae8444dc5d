#pragma once

#include <optional>
#include <span>

#include "query/lang/update/editor.h"

// The `updateDescription` of a change event, which is enough to make the new version of a document from the old one.
// It has `disambiguatedPaths` only if there are any. Each function gives nothing where the event should be a
// replacement instead.
namespace sheaf::query {

// Describes an update by operators: it reports the whole value at each path that an operator changed.
std::optional<bson::Document> describe_edits(bson::DocumentView before, bson::DocumentView after,
                                             std::span<const Edit> edits);

// Describes an update by a pipeline, which names no paths: it reports a value in parts wherever those are smaller.
std::optional<bson::Document> describe_difference(bson::DocumentView before, bson::DocumentView after);

}  // namespace sheaf::query
