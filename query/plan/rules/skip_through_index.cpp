// Where only one row of each group matters, reads the first entry of each and seeks to the next. That serves
// `distinct`, a $group with no accumulator, and $first, $last, $top and $bottom. The nodes that follow still do the
// grouping.
#include <algorithm>

#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

using FirstPerGroup = Needs::FirstPerGroup;
using Skipping = node::IndexScan::Skipping;

// Nothing unless the entries of each group lie together, apart from what leading fields with several values do to that.
std::optional<Skipping> skipping_for(const AccessPath& path, const FirstPerGroup& first) {
  Skipping skipping{.one_value_suffices = first.is_distinct};
  bool has_arrays = false;
  for (const std::string& grouped : first.paths) {
    const std::optional<std::size_t> field = path.find_field(grouped);
    if (!field) return std::nullopt;
    skipping.fields = std::max(skipping.fields, *field + 1);
    if (first.tells_missing_from_null || first.is_distinct) skipping.read_if_nullish |= bit_for(*field);
    has_arrays = has_arrays || path.fields[*field].array_parts != 0;
  }
  // Each element of a matching document counts, also one that lies outside the bounds.
  const auto hides_elements = [](const KeyField& field) {
    return field.array_parts != 0 && !are_everything(field.intervals);
  };
  if (has_arrays &&
      (!first.is_distinct || has_array_position(first.paths[0]) || std::ranges::any_of(path.fields, hides_elements))) {
    return std::nullopt;
  }
  const auto keeps_groups_few = [&](const KeyField& field) {
    return are_points(field.intervals) || std::ranges::count(first.paths, field.path) > 0;
  };
  if (!std::ranges::all_of(std::span(path.fields).first(skipping.fields), keeps_groups_few)) return std::nullopt;
  return skipping;
}

// The direction in which a scan meets first the row of each group that matters.
std::optional<storage::Direction> direction_for(const AccessPath& path, const Skipping& skipping,
                                                const FirstPerGroup& first, const SearchHead& head) {
  const SortPattern& order = first.order.empty() ? head.order() : first.order;
  const auto has_arrays = [&](const std::string& sorted) {
    const std::optional<std::size_t> field = path.find_field(sorted);
    return field && path.fields[*field].array_parts != 0;
  };
  std::optional<storage::Direction> direction = storage::Direction::Forward;
  if (!first.is_distinct) {
    if (std::ranges::any_of(order.paths(), has_arrays)) return std::nullopt;
    direction = path.direction_for(order);
    if (!direction) direction = path.direction_for(order, skipping.fields);
  }
  if (!direction || !first.takes_last) return direction;
  return direction == storage::Direction::Forward ? storage::Direction::Backward : storage::Direction::Forward;
}

// A sparse index lacks only documents without the field, and those add nothing to `distinct`.
bool has_every_group(const AccessPath& path, const FirstPerGroup& first) {
  return path.is_complete || (first.is_distinct && path.index->spec().is_sparse());
}

// The scan must decide every condition itself, or the row that it takes for a group might not be a match.
std::optional<Plan> skipping_candidate(AccessPath path, const SearchHead& head, const Needs& needs) {
  const FirstPerGroup& first = *needs.first_per;
  const std::optional<Skipping> skipping = has_every_group(path, first) ? skipping_for(path, first) : std::nullopt;
  const auto direction = skipping ? direction_for(path, *skipping, first, head) : std::nullopt;
  if (!direction || path.finds_at_most_one()) return std::nullopt;
  path.direction = *direction;
  const bool is_sorted = head.sort == nullptr || (!path.may_repeat && path.direction_for(head.order()) == direction);
  const ConditionSet settled = path.settled;
  Plan candidate = head.scanning_indexes({std::move(path)}, settled, is_sorted, needs);

  node::IndexScan& scan = *candidate[0].as<node::IndexScan>();
  scan.skipping = *skipping;
  scan.filter = std::exchange(candidate[1].as<node::Fetch>()->filter, {});
  const Dependencies dependencies = dependencies_of(scan.filter);
  if (dependencies.is_random || !decode_from_keys(index_scans_of(candidate), dependencies.paths)) return std::nullopt;
  return candidate;
}

// Whether the other candidate reads every entry or document that the skipping one could.
bool is_outdone(const Plan& other, const AccessPath& skipped) {
  const auto* scan = other[0].as<node::IndexScan>();
  return scan != nullptr && (scan->path.used & ~skipped.used) == 0 && (skipped.is_bounded || !scan->path.is_bounded);
}

}  // namespace

bool rules::skip_through_index(Plan& plan, const RuleContext& context) {
  if (!context.needs.first_per) return false;
  const SearchHead head(plan);
  if (head.slice.node_count > 0) return false;
  const std::vector<const Predicate*> predicates = head.predicates();
  std::vector<AccessPath> paths;
  for (const Index* index : head.usable_indexes())
    type_of(*index).propose(*index, {predicates, context.query.collator()}, paths);
  const auto cost = [&](const AccessPath& path) {
    const bool covers = context.needs.fields && path.fields_holding(*context.needs.fields);
    return std::tuple(-std::popcount(path.used), !covers, path.fields.size());
  };
  std::ranges::stable_sort(paths, {}, cost);
  for (AccessPath& path : paths) {
    std::optional<Plan> candidate = skipping_candidate(std::move(path), head, context.needs);
    if (!candidate) continue;
    std::vector<Plan>& candidates = plan[0].branches;
    const AccessPath& skipped = candidate->front().as<node::IndexScan>()->path;
    std::erase_if(candidates, [&](const Plan& other) { return is_outdone(other, skipped); });
    candidates.insert(candidates.begin(), *std::move(candidate));
    return true;
  }
  return false;
}

}  // namespace sheaf::query
