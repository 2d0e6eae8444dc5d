#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sheaf {

// The bytes that pairs of hexadecimal digits stand for. Empty if the text holds anything else. Abseil's function for
// this has another signature in each of the releases that we build with.
std::optional<std::string> from_hex(std::string_view text);

}  // namespace sheaf
