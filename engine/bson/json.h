#pragma once

#include <string>
#include <string_view>

#include "engine/bson/value.h"

// Extended JSON, by libbson.
namespace sheaf::bson {

// Reads the canonical or the relaxed form. Throws FailedToParse.
Document from_json(std::string_view text);

// The canonical form, which keeps every type.
std::string to_canonical_json(DocumentView document);

// The relaxed form, in which numbers and recent dates are easier to read.
std::string to_relaxed_json(DocumentView document);

// A value as a message shows it: the relaxed form, cut short if it is long.
std::string describe(ValueView value);

}  // namespace sheaf::bson
