#include "tools/shell/transfer/csv_records.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "tools/shell/text.h"
#include "tools/shell/transfer/csv_layout.h"

namespace sheaf::shell {
namespace {

constexpr std::size_t sample_lines = 1000;
constexpr std::size_t sample_bytes = std::size_t{4} << 20;
constexpr std::size_t max_columns = 16'384;  // As many as a spreadsheet has.
constexpr std::ptrdiff_t max_dots = 100;

}  // namespace

CsvRecords::CsvRecords(InputFile& file, const CsvOptions& options) : file_name_(file.name()), lines_(file) {
  const char delimiter = read_sample(options);
  const std::vector<CsvRow> sample = rows_of(sample_, delimiter);
  std::size_t first_data = 0;
  if (!options.fields.empty()) name_columns(options.fields);
  if (!sample.empty() && (options.fields.empty() || options.header_line > 0)) {
    first_data = (options.header_line > 0 ? 0 : find_header(sample)) + 1;
    const CsvRow& header = sample[first_data - 1];
    header_line_ = header.first_line;
    if (!header.fault.empty()) refuse_header(header.fault);
    const std::string doubt = options.header_line == 0 ? doubt_about_header(sample, first_data - 1) : "";
    if (!doubt.empty()) refuse_header(doubt);
    if (first_data > 1)
      report(fmt::format(
          "{}: The header is on line {}, and the text above it is taken for a title. If it is not, give --header-line.",
          file_name_, header_line_));
    if (options.header_line == 0 && std::ranges::any_of(header.cells, is_number))
      report(fmt::format("{}:{}: This is taken for the header, though it has numbers. If it is data, give --fields.",
                         file_name_, header_line_));
    if (options.fields.empty()) name_columns(header.cells);
    while (!sample_.empty() && sample_.front().number <= header.last_line) sample_.pop_front();
  }
  if (!sample.empty()) type_columns(options, delimiter, std::span(sample).subspan(first_data));
  if (first_data < sample.size()) check_ids(options, sample[first_data]);
  rows_.emplace(delimiter, [this]() -> std::optional<CsvLine> {
    if (sample_.empty()) return lines_.next();
    CsvLine line = std::move(sample_.front());
    sample_.pop_front();
    return line;
  });
}

// Returns the delimiter. Excel names it in a first line such as "sep=;".
char CsvRecords::read_sample(const CsvOptions& options) {
  char delimiter = options.delimiter;
  for (std::size_t bytes = 0; sample_.size() < sample_lines && bytes < sample_bytes;) {
    std::optional<CsvLine> line = lines_.next();
    if (!line) break;
    if (line->number == 1 && line->text.starts_with("sep=") &&
        line->text.size() == std::string_view("sep=;\n").size()) {
      if (delimiter == 0) delimiter = line->text[4];
    } else if (line->number >= options.header_line && (!sample_.empty() || line->text != "\n")) {
      bytes += line->text.size();
      sample_.push_back(*std::move(line));
    }
  }
  return delimiter != 0 ? delimiter : find_delimiter(sample_, file_name_);
}

void CsvRecords::refuse_header(std::string_view problem) const {
  if (header_line_ == 0) throw std::runtime_error(fmt::format("--fields cannot be used: {}", problem));
  throw std::runtime_error(fmt::format(
      "{}:{}: the header cannot be used: {}. Give its line with --header-line, or the columns' names with --fields",
      file_name_, header_line_, problem));
}

void CsvRecords::name_columns(const std::vector<std::string>& names) {
  if (names.size() > max_columns) refuse_header(fmt::format("it has more than {} columns", max_columns));
  for (const std::string& name : names) {
    if (utf8_prefix_size(name) < name.size())
      throw std::runtime_error(fmt::format("{}:{}: {}", file_name_, header_line_, not_utf8_advice));
    const std::size_t first = std::min(name.size(), name.find_first_not_of(" \t"));
    const Value path = CellReader{.type = "string"}.read(name.substr(first, name.find_last_not_of(" \t") + 1 - first));
    columns_.push_back({.path = path.is_missing() ? std::string() : std::string(path.as_string())});
    if (!path.is_missing()) add_to_shape(columns_.size() - 1);
  }
}

// A name such as "No." is not a path, and stays whole.
void CsvRecords::add_to_shape(std::size_t column) {
  const std::string& path = columns_[column].path;
  if (std::ranges::count(path, '.') > max_dots) refuse_header(fmt::format("a name has more than {} dots", max_dots));
  const bool nests = !path.starts_with('.') && !path.ends_with('.') && path.find("..") == std::string::npos &&
                     path.find(". ") == std::string::npos;
  Shape* shape = &shape_;
  for (const auto part : std::views::split(path, nests ? '.' : '\0')) {
    const std::string name(part.begin(), part.end());
    const auto found = std::ranges::find(shape->fields, name, &Shape::name);
    shape = found != shape->fields.end() ? &*found : &shape->fields.emplace_back(Shape{name});
  }
  if (shape->column) refuse_header(fmt::format("the column '{}' clashes with another of that name", path));
  shape->column = column;
}

// A column of digits with a code among its first rows is text throughout, so that 10115 stays like 01067.
void CsvRecords::type_columns(const CsvOptions& options, char delimiter, std::span<const CsvRow> sample) {
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    const auto cell_in = [at](const CsvRow& row) {
      return at < row.cells.size() ? trimmed(row.cells[at]) : std::string_view();
    };
    CellReader& reader = columns_[at].reader;
    reader.decimal_mark = options.decimal_mark != 0 || delimiter == ';' ? options.decimal_mark : '.';
    if (reader.decimal_mark == 0 && std::ranges::any_of(sample, has_decimal_point, cell_in) &&
        std::ranges::none_of(sample, has_decimal_comma, cell_in))
      reader.decimal_mark = '.';
    if (std::ranges::any_of(sample, is_code, cell_in) &&
        std::ranges::all_of(sample, [](std::string_view cell) { return cell.empty() || is_digits(cell); }, cell_in))
      reader.type = "string";
  }
  const std::vector<std::string> types = cell_types();
  for (const std::string& assignment : options.columns) {
    const std::size_t equals = assignment.rfind('=');
    const std::string type = assignment.substr(equals + 1);
    if (equals == std::string::npos || std::ranges::count(types, type) == 0)
      throw std::runtime_error(fmt::format("--column takes NAME=TYPE, with one of: {}", fmt::join(types, ", ")));
    const auto column = std::ranges::find(columns_, assignment.substr(0, equals), &Column::path);
    if (column == columns_.end())
      throw std::runtime_error(fmt::format("{} has no column '{}'", file_name_, assignment.substr(0, equals)));
    column->reader.type = type;
  }
}

// An export writes an ObjectId as its digits. Stored as text, they would replace nothing, and double every document.
void CsvRecords::check_ids(const CsvOptions& options, const CsvRow& first) const {
  constexpr std::size_t id_digits = 24;
  const auto at = static_cast<std::size_t>(std::ranges::find(columns_, "_id", &Column::path) - columns_.begin());
  if (at >= std::min(columns_.size(), first.cells.size()) || columns_[at].reader.type != "auto" ||
      first.cells[at].size() != id_digits || first.cells[at].find_first_not_of("0123456789abcdef") != std::string::npos)
    return;
  const std::string doubt = fmt::format("{}: The column '_id' may hold ObjectIds", file_name_);
  if (options.replaces_by_id) throw std::runtime_error(doubt + ": give --column _id=objectId, or --column _id=string");
  report(doubt + ". They are stored as text, unless you give --column _id=objectId.");
}

Value CsvRecords::value_of(Column& column, const std::string& cell, std::int64_t line) try {
  const Value value = column.reader.read(cell);
  if (column.reader.type != "auto" || value.is_missing()) return value;
  const bool was_mixed = column.has_text && column.has_numbers;
  (value.type() == Type::String ? column.has_text : column.has_numbers) = true;
  if (column.has_text && column.has_numbers && !was_mixed) {
    report(fmt::format(
        "{}:{}: From '{:.40}' on, the column '{}' has both numbers and text. --column {}=TYPE gives it one type.",
        file_name_, line, cell, column.path, column.path));
  }
  return value;
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("in the column '{}', {}", column.path, error.what()));
}

Document CsvRecords::document_of(const Shape& shape, const CsvRow& row) {
  std::vector<Field> fields;
  fields.reserve(shape.fields.size());
  for (const Shape& field : shape.fields) {
    Value value =
        field.column ? value_of(columns_[*field.column], row.cells[*field.column], row.first_line) : Value::missing();
    if (const Document inner = field.fields.empty() ? Document() : document_of(field, row); !inner.empty()) {
      if (!value.is_missing())
        throw std::runtime_error(
            fmt::format("the column '{}' clashes with one inside it", columns_[*field.column].path));
      value = inner;
    }
    if (!value.is_missing()) fields.emplace_back(field.name, value);
  }
  return Document::from_fields(fields);
}

// Spreadsheets pad rows with empty cells, so those may lie beyond the named columns.
void CsvRecords::check_cells(const CsvRow& row) const {
  if (!row.fault.empty()) throw std::runtime_error(row.fault);
  for (std::size_t at = 0; at < std::max(row.cells.size(), columns_.size()); ++at) {
    const bool is_named = at < columns_.size() && !columns_[at].path.empty();
    const bool is_filled = at < row.cells.size() && !row.cells[at].empty();
    if (is_named ? at >= row.cells.size() : is_filled && at >= columns_.size()) {
      throw std::runtime_error(
          fmt::format("the row has {} cells, and the header has {}. If the header is not on line {}, give "
                      "--header-line; if the cells are divided otherwise, --delimiter",
                      row.cells.size(), columns_.size(), std::max<std::int64_t>(header_line_, 1)));
    }
    if (is_filled && !is_named)
      throw std::runtime_error(fmt::format(
          "column {} has no name: give all the names with --fields, and the header's line with --header-line", at + 1));
    if (is_filled && utf8_prefix_size(row.cells[at]) < row.cells[at].size())
      throw std::runtime_error(std::string(not_utf8_advice));
  }
}

std::optional<Record> CsvRecords::next() {
  const std::optional<CsvRow> row = rows_->next();
  if (!row) return std::nullopt;
  Record record{.first_line = row->first_line, .last_line = row->last_line, .fault_line = row->first_line};
  try {
    check_cells(*row);
    record.document = document_of(shape_, *row);
  } catch (const std::runtime_error& error) {
    record.fault = error.what();
  }
  return record;
}

}  // namespace sheaf::shell
