#pragma once

#include <string>

namespace sheaf {

std::string host_name();  // Of this machine.

}  // namespace sheaf
