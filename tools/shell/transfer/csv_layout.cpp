#include "tools/shell/transfer/csv_layout.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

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

}  // namespace sheaf::shell
