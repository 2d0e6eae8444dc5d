#pragma once

#include <string>
#include <vector>

#include "engine/bson/builder.h"
#include "query/lang/common/path.h"

// Reading and writing along a dotted path, as the stages that name a field do.
namespace sheaf::query {

// Returns the value at `path`. It follows documents only: a path that meets an array before its end leads nowhere.
bson::ValueView value_at(bson::DocumentView document, PathView path);

// Collects the values by which a document is joined: each that the path reaches through arrays, and the elements of an
// array at its end.
void collect_values_at(bson::DocumentView document, PathView path, std::vector<bson::ValueView>& values);

// Adds the fields of `document` to `out`, with `value` at `path`. Whatever lies on the way becomes a document, and a
// missing value removes the field.
void add_with_value_at(bson::DocumentView document, PathView path, bson::ValueView value, bson::Builder& out);

// Does as add_with_value_at(), and returns the result as a document, which is valid until `out` changes.
bson::DocumentView with_value_at(bson::DocumentView document, std::string_view path, bson::ValueView value,
                                 bson::Builder& out);

// Returns a copy of `path`. Throws unless it is a valid field path.
std::string checked_path(std::string_view path);

}  // namespace sheaf::query
