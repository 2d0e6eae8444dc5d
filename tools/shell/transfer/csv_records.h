#pragma once

#include <deque>
#include <span>

#include "tools/shell/transfer/csv_cells.h"
#include "tools/shell/transfer/csv_rows.h"
#include "tools/shell/transfer/record.h"

namespace sheaf::shell {

struct CsvOptions {
  bool is_used() const {
    return delimiter != 0 || header_line > 0 || !fields.empty() || !columns.empty() || decimal_mark != 0;
  }

  char delimiter = 0;                // 0 finds it out.
  std::int64_t header_line = 0;      // Likewise. The lines above it are skipped.
  std::vector<std::string> fields;   // The columns' names, for a file that has no header.
  std::vector<std::string> columns;  // Each is NAME=TYPE.
  char decimal_mark = 0;
  bool replaces_by_id = false;
};

// Reads a document from each row. A header's dots nest, and an empty cell gives no field.
class CsvRecords final : public RecordReader {
 public:
  // Throws, naming the option that helps, if the layout or the header is in doubt.
  CsvRecords(InputFile& file, const CsvOptions& options);

  std::optional<Record> next() override;

 private:
  struct Column {
    std::string path;  // Empty if the header gives it no name.
    CellReader reader;
    bool has_numbers = false;  // So far.
    bool has_text = false;
  };

  // A field of the documents: a column, or a document of further fields. If it is both, a row may fill only one.
  struct Shape {
    std::string name;
    std::optional<std::size_t> column{};
    std::vector<Shape> fields{};
  };

  char read_sample(const CsvOptions& options);
  void name_columns(const std::vector<std::string>& names);
  void add_to_shape(std::size_t column);
  void type_columns(const CsvOptions& options, char delimiter, std::span<const CsvRow> sample);
  void check_ids(const CsvOptions& options, const CsvRow& first) const;
  Document document_of(const Shape& shape, const CsvRow& row);
  Value value_of(Column& column, const std::string& cell, std::int64_t line);
  void check_cells(const CsvRow& row) const;
  [[noreturn]] void refuse_header(std::string_view problem) const;

  const std::string& file_name_;
  CsvLines lines_;
  std::deque<CsvLine> sample_;  // The first lines, until they have been read as rows.
  std::optional<CsvRows> rows_;
  std::int64_t header_line_ = 0;  // 0 if the file has none.
  std::vector<Column> columns_;
  Shape shape_;
};

}  // namespace sheaf::shell
