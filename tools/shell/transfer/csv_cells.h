#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sheaf/document.h"

// How a cell of CSV and a value stand for each other.
namespace sheaf::shell {

// Reads the cells of one column.
struct CellReader {
  // Throws with the reason if the cell is not of the column's type. An empty cell is a missing value.
  Value read(std::string_view cell) const;

  std::string type = "auto";  // One of cell_types().
  char decimal_mark = '.';    // 0 if it is not known what 1,5 and 1.200 mean.
};

std::vector<std::string> cell_types();

std::string_view trimmed(std::string_view cell);  // Without the spaces around it.
bool is_digits(std::string_view cell);

// Whether the cell is digits that no integer would give back: with a leading zero, or too many.
bool is_code(std::string_view cell);

bool has_decimal_comma(std::string_view cell);  // As 1,5 has.
bool has_decimal_point(std::string_view cell);  // As 1.5 has. 1.200 may have none.

// The cell for a value, quoted where it must be. A text that a spreadsheet would run as a formula gets an apostrophe in
// front, which reading removes again.
std::string cell_of(const Value& value, char delimiter);

}  // namespace sheaf::shell
