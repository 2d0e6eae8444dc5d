#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/bson/view.h"

namespace sheaf::bson {

// Checks the document at the start of `bytes`, which may go on past it, and returns a view that is safe to read.
// Throws InvalidBSON, or Overflow past `max_depth` levels. Like MongoDB, it does not ask text to be UTF-8.
DocumentView validate(std::string_view bytes);

// The dotted path of a valid document's first name or text that is not UTF-8, if there is one.
std::optional<std::string> find_invalid_text(DocumentView document);

// Whether a valid document has more than `levels` levels. One with no container inside has one.
bool is_deeper_than(DocumentView document, int levels);

}  // namespace sheaf::bson
