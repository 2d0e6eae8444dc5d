#pragma once

#include <functional>

#include "engine/bson/view.h"

namespace sheaf::query {

inline constexpr std::uint8_t column_subtype = 7;

// Reads a compressed column of a MongoDB bucket, which is binary data of that subtype. `take` gets each value, and a
// missing one for a measurement that lacks the field. Throws BadValue or InvalidBSON if the bytes are not valid.
void read_column(std::string_view column, const std::function<void(bson::ValueView)>& take);

}  // namespace sheaf::query
