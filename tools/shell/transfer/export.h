#pragma once

#include <string>

#include "tools/shell/target.h"
#include "tools/shell/transfer/files.h"

namespace sheaf::shell {

struct ExportOptions {
  CollectionPath collection;
  std::string file = "-";
  std::string filter = "{}";  // The filter, the projection and the sort are Extended JSON.
  std::string projection = "{}";
  std::string sort = "{}";
  std::optional<FileType> type;     // By default by the file's name, or else JSON.
  std::vector<std::string> fields;  // The columns of CSV. By default every path that occurs.
  std::int64_t limit = 0;
  bool array = false;
  bool relaxed = false;
};

// Writes a collection to a file, from one snapshot, and returns the exit status.
int run_export(const ExportOptions& options);

}  // namespace sheaf::shell
