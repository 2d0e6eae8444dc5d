#include "tools/shell/transfer/csv_rows.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

constexpr std::size_t max_row_bytes = std::size_t{32} << 20;

}  // namespace

std::optional<CsvLine> CsvLines::next() {
  if (file_.peek(byte_order_mark.size()).starts_with(byte_order_mark)) file_.skip(byte_order_mark.size());
  CsvLine line{.number = ++number_};
  for (std::string_view unread; !(unread = file_.peek(1)).empty();) {
    const std::size_t size =
        std::ranges::find_if(unread, [](char c) { return c == '\n' || c == '\r'; }) - unread.begin();
    line.text += unread.substr(0, size);
    file_.skip(size);
    if (line.text.size() > max_row_bytes)
      throw std::runtime_error(fmt::format("{}:{}: a row may have {} MiB", file_.name(), number_, max_row_bytes >> 20));
    if (size == unread.size()) continue;
    const std::string_view ending = file_.peek(2).starts_with("\r\n") ? "\r\n" : file_.peek(1).substr(0, 1);
    if (line_break_.empty()) line_break_ = ending;
    line.text += ending == line_break_ ? "\n" : ending;
    file_.skip(ending.size());
    return line;
  }
  if (line.text.empty()) return std::nullopt;
  line.text += '\n';
  return line;
}

std::size_t CsvRow::filled() const {
  return std::ranges::count_if(
      cells, [](const std::string& cell) { return cell.find_first_not_of(" \t") != std::string::npos; });
}

CsvRows::CsvRows(char delimiter, std::function<std::optional<CsvLine>()> next_line)
    : delimiter_(delimiter), next_line_(std::move(next_line)) {
  restart();
}

CsvRows::~CsvRows() { csv_free(&parser_); }

void CsvRows::restart() {
  constexpr std::size_t growth_step = 64 << 10;
  csv_free(&parser_);
  csv_init(&parser_, CSV_STRICT | CSV_REPALL_NL);
  csv_set_delim(&parser_, delimiter_);
  csv_set_blk_size(&parser_, growth_step);
  csv_set_space_func(&parser_, [](unsigned char /*c*/) { return 0; });  // Or it would trim the cells.
}

std::size_t CsvRows::parse(std::string_view text) {
  const auto add_cell = [](void* bytes, std::size_t size, void* self) {
    static_cast<CsvRows*>(self)->row_.cells.emplace_back(std::string_view(static_cast<const char*>(bytes), size));
  };
  const auto end_row = [](int /*line_break*/, void* self) { static_cast<CsvRows*>(self)->has_row_ended_ = true; };
  return csv_parse(&parser_, text.data(), text.size(), add_cell, end_row, this);
}

// Returns false at text that follows a cell's closing quote.
bool CsvRows::feed(std::string_view text) {
  for (text.remove_prefix(parse(text)); !text.empty(); text.remove_prefix(parse(text))) {
    if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
    if (parser_.quoted != 0) return false;
    csv_set_opts(&parser_, CSV_REPALL_NL);
    text.remove_prefix(parse(text.substr(0, 1)));
    csv_set_opts(&parser_, CSV_STRICT | CSV_REPALL_NL);
  }
  return true;
}

std::optional<CsvRow> CsvRows::next_of_any_kind() {
  row_ = {};
  has_row_ended_ = false;
  for (std::size_t bytes = 0; !has_row_ended_ && row_.fault.empty();) {
    const std::optional<CsvLine> line = next_line_();
    if (!line && bytes == 0) return std::nullopt;
    if (!line || bytes > max_row_bytes) {
      row_.fault = "a quote is not closed";
      break;
    }
    if (bytes == 0) row_.first_line = line->number;
    row_.last_line = line->number;
    bytes += line->text.size();
    if (!feed(line->text)) row_.fault = "text follows a cell's closing quote, or an earlier quote is not closed";
  }
  if (!row_.fault.empty()) restart();
  return std::move(row_);
}

std::optional<CsvRow> CsvRows::next() {
  for (;;) {
    std::optional<CsvRow> row = next_of_any_kind();
    if (!row || !row->fault.empty() || row->filled() > 0) return row;
  }
}

}  // namespace sheaf::shell
