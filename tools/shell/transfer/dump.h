#pragma once

#include "tools/shell/target.h"

namespace sheaf::shell {

struct DumpOptions {
  Target target;
  std::string directory;
  std::string database;  // Empty for all.
};

// Writes a folder as mongodump does, from one snapshot, and returns the exit status.
int run_dump(const DumpOptions& options);

}  // namespace sheaf::shell
