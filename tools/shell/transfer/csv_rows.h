#pragma once

#include <csv.h>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/shell/transfer/files.h"

namespace sheaf::shell {

struct CsvLine {
  std::int64_t number = 0;
  std::string text;  // With its line break.
};

// A file's lines, without a byte order mark. The line break that ends the first is taken for the file's own, and
// becomes a line feed everywhere, so that a cell of several lines does not depend on who saved the file.
class CsvLines {
 public:
  explicit CsvLines(InputFile& file) : file_(file) {}

  std::optional<CsvLine> next();

 private:
  InputFile& file_;
  std::int64_t number_ = 0;
  std::string line_break_;
};

struct CsvRow {
  std::size_t filled() const;  // Counts the cells that hold more than spaces.

  std::int64_t first_line = 0;
  std::int64_t last_line = 0;
  std::vector<std::string> cells{};
  std::string fault{};  // If this is not empty, the cells mean nothing.
};

// Cuts lines into rows by RFC 4180, and passes over the rows that are empty. A quote inside an unquoted cell is text.
class CsvRows {
 public:
  CsvRows(char delimiter, std::function<std::optional<CsvLine>()> next_line);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  std::optional<CsvRow> next();

 private:
  std::optional<CsvRow> next_of_any_kind();
  bool feed(std::string_view text);
  std::size_t parse(std::string_view text);
  void restart();

  const char delimiter_;
  const std::function<std::optional<CsvLine>()> next_line_;
  csv_parser parser_{};
  CsvRow row_;
  bool has_row_ended_ = false;
};

}  // namespace sheaf::shell
