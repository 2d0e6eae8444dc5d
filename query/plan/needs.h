#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/lang/common/sort_pattern.h"

namespace sheaf::query {

// What the consumers of some rows need of them. It is handed down the tree, to whatever finds the rows.
struct Needs {
  // Of the rows that agree at `paths`, only the first matters.
  struct FirstPerGroup {
    std::vector<std::string> paths;
    SortPattern order;        // Empty for the order in which the rows come.
    bool takes_last = false;  // In place of the first.
    bool tells_missing_from_null = false;
    // As in `distinct`: each element of an array is a group, a missing field is none, and any row of a group will do.
    bool is_distinct = false;
  };

  std::optional<std::vector<std::string>> fields;  // The paths that are read. Nothing stands for whole documents.
  bool reads_all = false;                          // No row is left unread.
  bool ignores_order = false;
  bool shows_keys = false;  // Each row must have the index key by which it was found.
  std::optional<FirstPerGroup> first_per;
};

}  // namespace sheaf::query
