#pragma once

#include <string>

#include "tools/shell/target.h"
#include "tools/shell/transfer/csv_records.h"

namespace sheaf::shell {

struct ImportOptions {
  CollectionPath collection;
  std::string file = "-";
  std::optional<FileType> type;  // By default by the file's name, or else by its beginning.
  CsvOptions csv;
  bool drop = false;
  bool upsert = false;
  bool skip_bad = false;
};

// Stores the documents of a file, and returns the exit status.
int run_import(const ImportOptions& options);

}  // namespace sheaf::shell
