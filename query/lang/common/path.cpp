#include "query/lang/common/path.h"

#include <algorithm>
#include <charconv>

#include "engine/base/fail.h"
#include "engine/bson/type.h"

namespace sheaf::query {

std::size_t count_parts(std::string_view path) { return 1 + std::count(path.begin(), path.end(), '.'); }

bool starts_with_path(std::string_view path, std::string_view prefix) {
  return path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '.');
}

std::optional<std::size_t> array_position(std::string_view part) {
  std::size_t position = 0;
  const auto [end, error] = std::from_chars(part.begin(), part.end(), position);
  if (error != std::errc{} || end != part.end() || (part.size() > 1 && part[0] == '0')) return std::nullopt;
  return position;
}

bool has_array_position(std::string_view path) {
  for (PathView rest(path);; rest = rest.tail()) {
    if (array_position(rest.head())) return true;
    if (rest.is_last()) return false;
  }
}

void check_field_path(std::string_view path) {
  if (path.empty()) fail(ErrorCode::PathEmpty, "a field path cannot be empty");
  if (path.back() == '.') fail(ErrorCode::PathEndsWithDot, "the field path '{}' ends with a dot", path);
  if (path.find('\0') != std::string_view::npos) {
    fail(ErrorCode::PathHasZeroByte, "a field path cannot hold a zero byte");
  }
  if (count_parts(path) > bson::max_depth) {
    fail(ErrorCode::Overflow, "a field path has more than {} parts", bson::max_depth);
  }
  for (PathView rest(path);; rest = rest.tail()) {
    const std::string_view part = rest.head();
    if (part.empty()) fail(ErrorCode::PathPartEmpty, "the field path '{}' has an empty part", path);
    if (part[0] == '$' && !is_dbref_name(part)) {
      fail(ErrorCode::PathPartStartsWithDollar,
           "a part of the field path '{}' starts with $; $getField and $setField reach such names", path);
    }
    if (rest.is_last()) return;
  }
}

}  // namespace sheaf::query
