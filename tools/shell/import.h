#pragma once

#include <string>

#include "tools/shell/target.h"

namespace sheaf::shell {

struct ImportOptions {
  CollectionPath collection;
  std::string file = "-";
  bool drop = false;
  bool upsert = false;
  bool skip_bad = false;
};

// Stores the documents of a JSON file, and returns the exit status.
int run_import(const ImportOptions& options);

}  // namespace sheaf::shell
