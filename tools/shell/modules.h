#pragma once

#include <string_view>

namespace sheaf::shell {

// Returns the text of a file below js/, such as "api/cursor.js", which the build has embedded. It is empty if there is
// no such file.
std::string_view module_source(std::string_view name);

}  // namespace sheaf::shell
