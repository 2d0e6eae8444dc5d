#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "query/pipeline/pipeline.h"

namespace sheaf::query {

// The paths of their input on which the output of some steps depends.
//
// MongoDB drops all others before the first step, and results show it: a field that $set overwrites unread is added at
// the end, and an array on the way to a dotted path loses its scalars, which would have sorted as null.
class NeededFields {
 public:
  explicit NeededFields(std::span<const Step> steps);

  void add(std::string_view path) { paths_.emplace(path); }

  bool includes(std::string_view path) const;
  // None lies below another. The empty path stands for the whole document.
  std::vector<std::string> paths() const;
  // Keeps just these. Null if the whole document is needed.
  ProjectionPtr projection() const;

 private:
  std::set<std::string, std::less<>> paths_;
};

// The part of a path that is sure to name fields: that before a number, which may be a position in an array.
std::string before_array_position(std::string_view path);

// What the conditions of a filter read, apart from $expr.
std::vector<std::string> paths_tested_by(const Filter& filter);

}  // namespace sheaf::query
