#include "query/lang/update/update_path.h"

#include <algorithm>
#include <utility>

#include "engine/base/fail.h"
#include "engine/bson/type.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

bool is_digits(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) { return c >= '0' && c <= '9'; });
}

// Returns the first parts in which two paths differ, or nothing if one path holds the other.
std::optional<std::pair<std::string_view, std::string_view>> first_difference(PathView left, PathView right) {
  for (; left.head() == right.head(); left = left.tail(), right = right.tail()) {
    if (left.is_last() || right.is_last()) return std::nullopt;
  }
  return std::pair(left.head(), right.head());
}

// Returns the first part of the path that `is_sought` accepts.
std::optional<std::string_view> find_part(std::string_view path, bool (*is_sought)(std::string_view)) {
  for (PathView rest(path);; rest = rest.tail()) {
    if (is_sought(rest.head())) return rest.head();
    if (rest.is_last()) return std::nullopt;
  }
}

}  // namespace

void check_update_path(std::string_view path) {
  if (count_parts(path) > bson::max_depth) {
    fail(ErrorCode::Overflow, "a path in an update has more than {} parts", bson::max_depth);
  }
  if (find_part(path, [](std::string_view part) { return part.empty(); })) {
    fail(ErrorCode::EmptyFieldName, "the update path '{}' has an empty part", path);
  }
  const std::optional<std::size_t> positional = find_positional(path);
  if (positional == 0 || is_array_selector(PathView(path).head())) {
    fail(ErrorCode::BadValue, "the update path '{}' must name an array before it selects an element", path);
  }
  if (positional && find_positional(path.substr(*positional + 1))) {
    fail(ErrorCode::BadValue, "the update path '{}' has more than one $; $[identifier] can select at each level", path);
  }
}

bool has_array_selector(std::string_view path) { return find_part(path, is_array_selector).has_value(); }

std::optional<std::size_t> find_positional(std::string_view path) {
  const auto found = find_part(path, [](std::string_view part) { return part == "$"; });
  return found ? std::optional<std::size_t>(found->data() - path.data()) : std::nullopt;
}

std::optional<std::size_t> update_position(std::string_view part) {
  while (part.size() > 1 && part.front() == '0') part.remove_prefix(1);
  return array_position(part);
}

bool name_precedes(std::string_view left, std::string_view right) {
  const auto is_positive_number = [](std::string_view name) { return is_digits(name) && name.front() != '0'; };
  // To keep the order transitive, all positive numbers stand where "1" does among the other names.
  const bool left_is_number = is_positive_number(left);
  const bool right_is_number = is_positive_number(right);
  if (left_is_number && right_is_number) return std::pair(left.size(), left) < std::pair(right.size(), right);
  return (left_is_number ? "1" : left) < (right_is_number ? "1" : right);
}

bool path_precedes(std::string_view left, std::string_view right) {
  const auto parts = first_difference(PathView(left), PathView(right));
  return parts ? name_precedes(parts->first, parts->second) : left.size() < right.size();
}

bool paths_conflict(std::string_view left, std::string_view right) {
  const auto parts = first_difference(PathView(left), PathView(right));
  return !parts || is_array_selector(parts->first) != is_array_selector(parts->second);
}

}  // namespace sheaf::query
