#include "tools/shell/transfer/csv_layout.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "tools/shell/transfer/csv_cells.h"

namespace sheaf::shell {
namespace {

// How many rows have the most usual number of cells, if that is more than one.
std::size_t regular_rows(const std::vector<CsvRow>& rows) {
  std::map<std::size_t, std::size_t, std::greater<>> by_width;
  for (const CsvRow& row : rows) by_width[row.fault.empty() ? row.cells.size() : 1] += 1;
  std::size_t most = 0;
  for (const auto& [width, count] : by_width) most = width > 1 ? std::max(most, count) : most;
  // One row of several cells, or a few among many of one, are text that happens to hold the character.
  const bool begins_file = !rows.empty() && rows.front().cells.size() > 1;
  return begins_file || (most > 1 && most * 4 > by_width[1]) ? most : 0;
}

bool looks_like_header(const CsvRow& row) {
  const std::set<std::string> names(row.cells.begin(), row.cells.begin() + static_cast<std::ptrdiff_t>(row.filled()));
  return row.fault.empty() && row.filled() > 1 && names.size() == row.filled() && !names.contains("") &&
         std::ranges::none_of(names, is_number);
}

bool has_number_at(const CsvRow& row, std::size_t column) {
  return column < row.cells.size() && is_number(row.cells[column]);
}

// Whether some column has numbers in all the rows below that one, and in no other.
bool heads_numbers(std::span<const CsvRow> rows, std::size_t header) {
  for (std::size_t column = 0; header + 1 < rows.size() && column < rows[header].cells.size(); ++column) {
    const auto has_number = [column](const CsvRow& row) { return has_number_at(row, column); };
    if (std::ranges::all_of(rows.subspan(header + 1), has_number) &&
        std::ranges::none_of(rows.first(header + 1), has_number))
      return true;
  }
  return false;
}

}  // namespace

bool is_number(const std::string& cell) {
  const Type type = CellReader().read(cell).type();
  return type != Type::String && type != Type::Missing;
}

std::vector<CsvRow> rows_of(const std::deque<CsvLine>& lines, char delimiter) {
  auto next = lines.begin();
  CsvRows reader(delimiter, [&] { return next != lines.end() ? std::optional(*next++) : std::nullopt; });
  std::vector<CsvRow> rows;
  while (std::optional<CsvRow> row = reader.next()) rows.push_back(*std::move(row));
  return rows;
}

char find_delimiter(const std::deque<CsvLine>& lines, std::string_view file_name) {
  std::multimap<std::size_t, char, std::greater<>> ranked;
  for (const char candidate : {',', ';', '\t', '|'}) ranked.emplace(regular_rows(rows_of(lines, candidate)), candidate);
  const auto [count, best] = *ranked.begin();
  const auto [rival_count, rival] = *std::next(ranked.begin());
  if (count > 0 && count == rival_count)
    throw std::runtime_error(
        fmt::format("{} may be divided by {:?} or by {:?}: give --delimiter", file_name, best, rival));
  return best;
}

std::size_t find_header(const std::vector<CsvRow>& rows) {
  const auto first =
      std::ranges::find_if(rows, [](const CsvRow& row) { return row.filled() > 1 || !row.fault.empty(); });
  const bool has_title = first != rows.end() && looks_like_header(*first) && first + 1 != rows.end() &&
                         first[1].cells.size() == first->cells.size();
  return has_title ? first - rows.begin() : 0;
}

std::string doubt_about_header(const std::vector<CsvRow>& rows, std::size_t header) {
  constexpr std::size_t most_title_rows = 10;
  const CsvRow& names = rows[header];
  const auto follows_gap = [&](std::size_t row) { return rows[row].first_line > rows[row - 1].last_line + 1; };
  const auto is_name = [](const std::string& cell) { return !cell.empty() && !is_number(cell); };
  if (std::ranges::none_of(names.cells, is_name)) return "it holds only numbers";
  if (header + 1 < rows.size() && has_number_at(names, 0) && has_number_at(rows[header + 1], 0))
    return "it begins with a number, as the next row does";
  if (header == 1 && names.filled() == 2 && !follows_gap(header) && !heads_numbers(rows, header))
    return fmt::format("line {} may be a title, or the header of a file with another --delimiter", rows[0].first_line);
  for (std::size_t row = header + 1; row < std::min(rows.size(), header + most_title_rows); ++row) {
    if (follows_gap(row) && looks_like_header(rows[row]) && heads_numbers(rows, row))
      return fmt::format("it may be a title, since line {} looks like a header", rows[row].first_line);
  }
  return {};
}

}  // namespace sheaf::shell
