#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "sheaf/document.h"
#include "tools/shell/text.h"
#include "tools/shell/transfer/files.h"

namespace sheaf::shell {

// Writes documents as rows. Without `fields` the header must name the paths of all of them, so they wait in a temporary
// file until finish().
class CsvExport {
 public:
  CsvExport(OutputFile& file, char delimiter, std::vector<std::string> fields);

  void add(const Document& document);
  void finish();

 private:
  void note_paths(const Document& document, const std::string& prefix);
  void write_header();
  void write_row(const Document& document);

  OutputFile& file_;
  const char delimiter_;
  std::vector<std::string> columns_;
  std::unordered_set<std::string> known_;
  FilePtr waiting_{nullptr, std::fclose};  // Null if the columns were given.
};

}  // namespace sheaf::shell
