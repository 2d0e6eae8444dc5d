#pragma once

#include <string_view>

namespace sheaf::shell {

// The text of a file below js/, such as "api/cursor.js", which the build has embedded. Empty if there is none.
std::string_view module_source(std::string_view name);

}  // namespace sheaf::shell
