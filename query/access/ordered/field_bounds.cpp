#include "query/access/ordered/field_bounds.h"

#include <algorithm>
#include <bit>

#include "engine/bson/collator.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

constexpr int max_alternatives = 32;

// Bounds on one field, and the conditions that they come from.
struct Narrowing {
  Bounds bounds;
  ConditionSet used = 0;
  ConditionSet settled = 0;
};

// At most one for a field without arrays. With arrays, different elements may pass different conditions, so their
// bounds cannot be intersected.
std::vector<Narrowing> narrowings_of(const IndexedField& field, const AccessRequest& request) {
  std::vector<Narrowing> found;
  for (std::size_t at = 0, count = 0; at < request.conditions.size() && count < max_intersections; ++at) {
    std::optional<Bounds> one = bounds_of(*request.conditions[at], field);
    if (!one) continue;
    ++count;
    const ConditionSet settled = one->exact ? bit_for(at) : 0;
    if (found.empty() || field.array_parts != 0) {
      found.push_back({.bounds = *std::move(one), .used = bit_for(at), .settled = settled});
      continue;
    }
    Narrowing& all = found.front();
    all.bounds.intervals = intersect(all.bounds.intervals, one->intervals, field.collator);
    all.bounds.present = all.bounds.present || one->present;
    all.used |= bit_for(at);
    all.settled |= settled;
  }
  return found;
}

std::size_t count_common_parts(std::string_view left, std::string_view right) {
  std::size_t count = 0;
  for (PathView a(left), b(right); a.head() == b.head(); a = a.tail(), b = b.tail()) {
    ++count;
    if (a.is_last() || b.is_last()) break;
  }
  return count;
}

// A key takes the fields under one array from the same element, while two conditions may be passed by different ones.
bool can_combine(const KeyField& earlier, const Bounds& earlier_bounds, const KeyField& later,
                 const Bounds& later_bounds) {
  const bool same_element = earlier_bounds.element != nullptr && earlier_bounds.element == later_bounds.element;
  const std::size_t common = later.array_parts == 0 ? 0 : count_common_parts(earlier.path, later.path);
  for (std::size_t part = same_element ? later_bounds.element_depth : 0; part < common; ++part) {
    if ((earlier.array_parts & later.array_parts & array_part_bit(part)) != 0) return false;
  }
  return true;
}

// A collated key does not hold its string, and gives no order to a query with another collation.
void allow_for_collation(KeyField& field, bool same_collation) {
  if (field.collator == nullptr && same_collation) return;
  const Intervals collated = {Interval::of_rank(bson::Rank::String), Interval::of_rank(bson::Rank::Document),
                              Interval::of_rank(bson::Rank::Array)};
  if (intersect(field.intervals, collated, field.collator).empty()) return;
  field.content = std::min(field.content, same_collation ? KeyField::Content::Ordered : KeyField::Content::Opaque);
}

using Options = std::vector<std::vector<Narrowing>>;  // For each field.

// Bounds each field by the `preferred` condition if it can, and otherwise by the one that looks narrowest.
void choose_bounds(AccessPath& path, Options options, ConditionSet preferred, bool same_collation) {
  std::array<const Bounds*, max_key_fields> chosen{};
  for (std::size_t at = 0; at < path.fields.size(); ++at) {
    KeyField& field = path.fields[at];
    std::erase_if(options[at], [&](const Narrowing& option) {
      for (std::size_t earlier = 0; earlier < at; ++earlier) {
        if (chosen[earlier] != nullptr && !can_combine(path.fields[earlier], *chosen[earlier], field, option.bounds))
          return true;
      }
      return false;
    });
    auto best =
        std::ranges::find_if(options[at], [&](const Narrowing& option) { return (option.used & preferred) != 0; });
    if (best == options[at].end()) best = std::ranges::min_element(options[at], is_narrower, &Narrowing::bounds);
    if (best == options[at].end()) {
      field.intervals = {Interval::everything()};
    } else {
      chosen[at] = &best->bounds;
      field.intervals = std::move(best->bounds.intervals);
      field.is_present = best->bounds.present;
      path.used |= best->used;
      path.settled |= best->settled;
      if (path.point_fields == at && are_points(field.intervals)) ++path.point_fields;
    }
    allow_for_collation(field, same_collation);
  }
  const bool is_sparse = path.index->spec().is_sparse();
  path.is_bounded = chosen[0] != nullptr && (is_sparse || !are_everything(path.fields[0].intervals));
  path.is_complete = path.is_complete && (!is_sparse || std::ranges::any_of(path.fields, &KeyField::is_present));
  path.may_repeat = std::ranges::any_of(path.fields, &KeyField::array_parts) &&
                    !std::ranges::all_of(path.fields, is_single_point, &KeyField::intervals);
}

}  // namespace

bool implies_partial_filter(const Index& index, const AccessRequest& request, bool same_collation) {
  if (!index.spec().partial_filter) return true;
  const auto is_implied = [&](const Predicate& required) {
    return std::ranges::any_of(request.conditions, [&](const Predicate* condition) {
      return implies(*condition, required, index.spec().collator.get(), same_collation);
    });
  };
  const Predicate& filter = index.partial_filter().root();
  return filter.kind == Predicate::Kind::And ? std::ranges::all_of(filter.children, is_implied) : is_implied(filter);
}

void add_bounded_paths(const Index& index, std::vector<KeyField> fields, const AccessRequest& request,
                       const BoundsTest& is_usable, std::vector<AccessPath>& paths) {
  const bool same_collation = bson::Collator::same(index.spec().collator.get(), request.collator);
  Options options(fields.size());
  ConditionSet rivals = 0;
  std::size_t intervals = 0;
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const KeyField& field = fields[at];
    options[at] = narrowings_of({field.path, field.array_parts, field.collator, same_collation}, request);
    if (is_usable) std::erase_if(options[at], [&](const Narrowing& option) { return !is_usable(at, option.bounds); });
    for (const Narrowing& option : options[at]) {
      if (options[at].size() > 1) rivals |= option.used;
      intervals += option.bounds.intervals.size();
    }
  }
  AccessPath path{.index = &index,
                  .fields = std::move(fields),
                  .is_complete = implies_partial_filter(index, request, same_collation)};
  if (rivals == 0 || intervals * std::popcount(rivals) > max_copied_intervals) {
    return choose_bounds(paths.emplace_back(std::move(path)), std::move(options), 0, same_collation);
  }
  for (int count = 0; rivals != 0 && count < max_alternatives; ++count, rivals &= rivals - 1) {
    choose_bounds(paths.emplace_back(path), options, bit_for(std::countr_zero(rivals)), same_collation);
  }
}

}  // namespace sheaf::query
