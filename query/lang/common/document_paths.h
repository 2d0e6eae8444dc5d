#pragma once

#include <string>
#include <vector>

#include "engine/bson/builder.h"
#include "query/lang/common/path.h"

// Reading and writing along a dotted path, as the stages that name a field do.
namespace sheaf::query {

// Follows documents only: a path that meets an array before its end leads nowhere.
bson::ValueView value_at(bson::DocumentView document, PathView path);

// What a document is joined by: each value that the path reaches through arrays, and the elements of one at its end.
void collect_values_at(bson::DocumentView document, PathView path, std::vector<bson::ValueView>& values);

// Adds the fields of `document` to `out`, with `value` at `path`. Whatever lies on the way becomes a document, and a
// missing value removes the field.
void add_with_value_at(bson::DocumentView document, PathView path, bson::ValueView value, bson::Builder& out);

// The same as a document, which is valid until `out` changes.
bson::DocumentView with_value_at(bson::DocumentView document, std::string_view path, bson::ValueView value,
                                 bson::Builder& out);

// Throws unless it is a valid field path.
std::string checked_path(std::string_view path);

}  // namespace sheaf::query
