#pragma once

#include "tools/shell/target.h"

namespace sheaf::shell {

struct RestoreOptions {
  Target target;
  std::string dump;
  std::string only;      // DATABASE or DATABASE.COLLECTION. Empty for all.
  std::string database;  // Where to put the dump's only database, if not under its own name.
  bool drop = false;
  bool skip_bad = false;
};

// Stores the collections of a dump with their options and indexes, and returns the exit status.
int run_restore(const RestoreOptions& options);

}  // namespace sheaf::shell
