#pragma once

#include <deque>

#include "tools/shell/transfer/csv_rows.h"

// Finds out from a file's first lines how it was saved.
namespace sheaf::shell {

std::vector<CsvRow> rows_of(const std::deque<CsvLine>& lines, char delimiter);

// Of comma, semicolon, tab and bar, the one that gives the most rows the same several cells. Throws if two do so alike.
char find_delimiter(const std::deque<CsvLine>& lines, std::string_view file_name);

// The position of the header. That is 0, unless rows of one cell stand above one that looks like a header.
std::size_t find_header(const std::vector<CsvRow>& rows);

// Why the row at `header` may not be the header after all. Empty if there is no doubt.
std::string doubt_about_header(const std::vector<CsvRow>& rows, std::size_t header);

bool is_number(const std::string& cell);

}  // namespace sheaf::shell
