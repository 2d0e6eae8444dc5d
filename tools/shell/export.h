#pragma once

#include <string>

#include "tools/shell/target.h"

namespace sheaf::shell {

struct ExportOptions {
  CollectionPath collection;
  std::string file = "-";
  std::string filter = "{}";  // The filter, the projection and the sort are Extended JSON.
  std::string projection = "{}";
  std::string sort = "{}";
  std::int64_t limit = 0;
  bool array = false;
  bool relaxed = false;
};

// Writes a collection as Extended JSON, from one snapshot, and returns the exit status.
int run_export(const ExportOptions& options);

}  // namespace sheaf::shell
