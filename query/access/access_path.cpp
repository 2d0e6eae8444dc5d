#include "query/access/access_path.h"

#include <algorithm>

namespace sheaf::query {
namespace {

std::vector<AccessPath> split_leading_points(const AccessPath& path, std::size_t count) {
  std::vector<AccessPath> paths = {path};
  for (std::size_t field = 0; field < count; ++field) {
    std::vector<AccessPath> split;
    for (AccessPath& whole : paths) {
      for (const Interval& point : path.fields[field].intervals) {
        whole.fields[field].intervals = {point};
        split.push_back(whole);
      }
    }
    paths = std::move(split);
  }
  return paths;
}

}  // namespace

bool AccessPath::finds_at_most_one() const {
  return index->is_unique() && std::ranges::all_of(fields, is_single_point, &KeyField::intervals);
}

std::size_t AccessPath::count_intervals() const {
  std::size_t count = 0;
  for (const KeyField& field : fields) count += field.intervals.size();
  return count;
}

std::optional<std::size_t> AccessPath::find_field(std::string_view path) const {
  const auto found = std::ranges::find_if(
      fields, [&](const KeyField& field) { return field.path == path && field.content != KeyField::Content::Opaque; });
  return found == fields.end() ? std::nullopt : std::optional<std::size_t>(found - fields.begin());
}

std::optional<FieldSet> AccessPath::fields_holding(std::span<const std::string> paths) const {
  FieldSet holding = 0;
  for (const std::string& path : paths) {
    const std::optional<std::size_t> field = find_field(path);
    if (!field || fields[*field].content != KeyField::Content::Value) return std::nullopt;
    holding |= bit_for(*field);
  }
  return holding;
}

std::optional<storage::Direction> AccessPath::direction_for(const SortPattern& sort, std::size_t first) const {
  const auto is_constant = [&](std::size_t field) { return field < first || is_single_point(fields[field].intervals); };
  // A document sorts by the first of all its keys, so the scan must meet them all.
  const bool meets_every_key =
      !index->spec().is_sparse() && !index->wildcard() && std::ranges::all_of(fields, [](const KeyField& field) {
        return field.array_parts == 0 || are_everything(field.intervals);
      });
  std::optional<bool> reversed;
  std::size_t next = 0;
  for (std::size_t wanted = 0; wanted < sort.paths().size(); ++wanted) {
    const std::optional<std::size_t> field = find_field(sort.paths()[wanted]);
    if (!field || (fields[*field].array_parts != 0 && !meets_every_key)) return std::nullopt;
    if (is_constant(*field)) continue;
    while (next < *field && is_constant(next)) ++next;
    const bool opposite = sort.is_descending(wanted) != fields[*field].is_descending;
    if (next++ != *field || reversed.value_or(opposite) != opposite) return std::nullopt;
    reversed = opposite;
  }
  return reversed.value_or(false) ? storage::Direction::Backward : storage::Direction::Forward;
}

std::vector<AccessPath> AccessPath::in_order_of(const SortPattern& sort) const {
  std::size_t combinations = 1;
  for (std::size_t split = 0; combinations <= max_merged_scans; ++split) {
    if (split > 0 && combinations * count_intervals() > max_copied_intervals) break;
    if (const auto found = direction_for(sort, split)) {
      std::vector<AccessPath> paths = split_leading_points(*this, split);
      for (AccessPath& one : paths) one.direction = *found;
      return paths;
    }
    if (split == fields.size() || !are_points(fields[split].intervals)) break;
    combinations *= fields[split].intervals.size();
  }
  return {};
}

}  // namespace sheaf::query
