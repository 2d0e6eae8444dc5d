#pragma once

#include <string>
#include "tools/shell/target.h"

namespace sheaf::shell {

// Verifies the checksums of a whole store, and the documents and indexes of each collection. Returns the exit status.
int run_check(const Target& target);

// Copies what can be read of a damaged directory, and says what was lost. Returns the exit status.
int run_salvage(const std::string& damaged, const std::string& copy);

}  // namespace sheaf::shell
