#include "query/plan/index_match.h"

#include <algorithm>

#include "query/access/bounds/bounds.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

using FieldKind = IndexSpec::FieldKind;

std::uint64_t bit_for(std::size_t conjunct) { return conjunct < 64 ? std::uint64_t{1} << conjunct : 0; }

struct FieldMatch {
  IndexedField field;
  std::optional<Bounds> bounds;
  std::uint64_t used = 0;
  std::uint64_t settled = 0;  // The conjuncts that any key within the bounds satisfies.
};

FieldMatch match_field(const IndexedField& field, Conjuncts conjuncts) {
  FieldMatch match{.field = field};
  for (std::size_t conjunct = 0, used = 0; conjunct < conjuncts.size() && used < max_intersections; ++conjunct) {
    std::optional<Bounds> one = bounds_of(*conjuncts[conjunct], field);
    if (!one) continue;
    ++used;
    const std::uint64_t settled = one->exact ? bit_for(conjunct) : 0;
    if (match.bounds && field.array_parts == 0) {
      match.bounds->intervals = intersect(match.bounds->intervals, one->intervals, field.collator);
      match.bounds->present = match.bounds->present || one->present;
      match.used |= bit_for(conjunct);
      match.settled |= settled;
    } else if (!match.bounds || is_narrower(*one, *match.bounds)) {
      // Different elements may pass different tests, so only one test can bound a field with arrays.
      match = {.field = field, .bounds = std::move(one), .used = bit_for(conjunct), .settled = settled};
    }
  }
  return match;
}

std::size_t count_common_parts(std::string_view left, std::string_view right) {
  std::size_t count = 0;
  for (PathView a(left), b(right); a.head() == b.head(); a = a.tail(), b = b.tail()) {
    ++count;
    if (a.is_last() || b.is_last()) break;
  }
  return count;
}

// A key takes the fields under one array from the same element, while two tests may be passed by different ones.
bool can_combine(const FieldMatch& earlier, const FieldMatch& later) {
  if (!earlier.bounds || later.field.array_parts == 0) return true;
  const bool same_element = earlier.bounds->element != nullptr && earlier.bounds->element == later.bounds->element;
  const std::size_t common = count_common_parts(earlier.field.path, later.field.path);
  for (std::size_t part = same_element ? later.bounds->element_depth : 0; part < common; ++part) {
    if ((earlier.field.array_parts & later.field.array_parts & array_part_bit(part)) != 0) return false;
  }
  return true;
}

// A wildcard index has keys for scalars only.
bool is_about_scalars(const Bounds& bounds, const bson::Collator* collator) {
  const Intervals containers = {Interval::of_rank(bson::Rank::Document), Interval::of_rank(bson::Rank::Array)};
  return bounds.present && intersect(bounds.intervals, containers, collator).empty();
}

void keep_usable_bounds(FieldMatch& match, FieldKind kind, std::span<const FieldMatch> earlier) {
  if (!match.bounds) return;
  const bool usable = (kind != FieldKind::Hashed || are_points(match.bounds->intervals)) &&
                      (kind != FieldKind::Wildcard || is_about_scalars(*match.bounds, match.field.collator)) &&
                      std::ranges::all_of(earlier, [&](const FieldMatch& other) { return can_combine(other, match); });
  if (!usable) match = {.field = match.field};
  // Hashes collide, and a name with a dot looks like a path.
  if (kind == FieldKind::Hashed || kind == FieldKind::Wildcard) match.settled = 0;
}

// The direction in which the scan gives the order, if the fields before `first` each have one value.
std::optional<storage::Direction> direction_for(const IndexScan& scan, std::size_t first, const SortPattern& sort) {
  const IndexSpec& spec = scan.index->spec();
  const auto array_parts = [&](std::size_t field) { return scan.index->multikey().array_parts(field); };
  const auto is_constant = [&](std::size_t field) { return field < first || is_single_point(scan.fields[field]); };

  // A document sorts by the first of all its keys, so the scan must meet them all.
  bool meets_every_key = !spec.is_sparse();
  for (std::size_t field = 0; field < spec.paths.size(); ++field) {
    meets_every_key = meets_every_key && (array_parts(field) == 0 || are_everything(scan.fields[field]));
  }

  std::optional<bool> reversed;
  std::size_t next = 0;
  for (std::size_t wanted = 0; wanted < sort.paths().size(); ++wanted) {
    const std::size_t field = std::ranges::find(spec.paths, sort.paths()[wanted]) - spec.paths.begin();
    if (field == spec.paths.size() || spec.kinds[field] == FieldKind::Hashed) return std::nullopt;
    if (array_parts(field) != 0 && !meets_every_key) return std::nullopt;
    if (is_constant(field)) continue;
    while (next < field && is_constant(next)) ++next;
    const bool opposite = sort.is_descending(wanted) != (spec.kinds[field] == FieldKind::Descending);
    if (next++ != field || reversed.value_or(opposite) != opposite) return std::nullopt;
    reversed = opposite;
  }
  return reversed.value_or(false) ? storage::Direction::Backward : storage::Direction::Forward;
}

std::vector<IndexScan> split_leading_points(const IndexScan& scan, std::size_t count) {
  std::vector<IndexScan> scans = {scan};
  for (std::size_t field = 0; field < count; ++field) {
    std::vector<IndexScan> split;
    for (IndexScan& whole : scans) {
      for (const Interval& point : scan.fields[field]) {
        whole.fields[field] = {point};
        split.push_back(whole);
      }
    }
    scans = std::move(split);
  }
  return scans;
}

}  // namespace

std::size_t count_intervals(const IndexScan& scan) {
  std::size_t count = 0;
  for (const Intervals& field : scan.fields) count += field.size();
  return count;
}

bool IndexMatch::finds_at_most_one() const {
  return scan.index->spec().is_unique() && std::ranges::all_of(scan.fields, is_single_point);
}

IndexMatch match_index(const Index& index, Conjuncts conjuncts, const bson::Collator* collator,
                       std::string_view wildcard_path) {
  const IndexSpec& spec = index.spec();
  const bool same_collation = bson::Collator::same(spec.collator.get(), collator);
  std::vector<FieldMatch> fields;
  fields.reserve(spec.paths.size());
  for (std::size_t field = 0; field < spec.paths.size(); ++field) {
    const bool is_wildcard = spec.kinds[field] == FieldKind::Wildcard;
    FieldMatch match = match_field({.path = is_wildcard ? wildcard_path : spec.paths[field],
                                    .array_parts = is_wildcard ? ~0U : index.multikey().array_parts(field),
                                    .collator = spec.collator.get(),
                                    .has_query_collation = same_collation},
                                   conjuncts);
    keep_usable_bounds(match, spec.kinds[field], fields);
    fields.push_back(std::move(match));
  }

  IndexMatch match{.scan = {.index = &index, .wildcard_path = std::string(wildcard_path)}};
  const auto& leading = fields[0].bounds;
  match.is_bounded = leading && (spec.is_sparse() || !are_everything(leading->intervals));
  match.is_complete = !spec.is_sparse() && !index.wildcard();
  std::uint64_t settled = 0;
  match.scan.fields.reserve(fields.size());
  for (std::size_t field = 0; field < fields.size(); ++field) {
    std::optional<Bounds>& bounds = fields[field].bounds;
    if (bounds && bounds->present && (spec.is_sparse() || spec.kinds[field] == FieldKind::Wildcard)) {
      match.is_complete = true;
    }
    if (bounds && match.point_fields == field && are_points(bounds->intervals)) ++match.point_fields;
    match.scan.fields.push_back(bounds ? std::move(bounds->intervals) : Intervals{Interval::everything()});
    match.used |= fields[field].used;
    settled |= fields[field].settled;
  }
  match.is_exact = static_cast<std::size_t>(std::popcount(settled)) == conjuncts.size();

  if (spec.partial_filter) {
    const auto is_implied = [&](const Predicate& condition) {
      return std::ranges::any_of(conjuncts, [&](const Predicate* conjunct) {
        return implies(*conjunct, condition, spec.collator.get(), same_collation);
      });
    };
    const Predicate& condition = index.partial_filter().root();
    const bool is_conjunction = condition.kind == Predicate::Kind::And;
    match.is_complete &= is_conjunction ? std::ranges::all_of(condition.children, is_implied) : is_implied(condition);
  }
  return match;
}

std::vector<IndexScan> scans_in_order(const IndexScan& scan, const SortPattern& sort, const bson::Collator* collator) {
  if (scan.index->wildcard() || !bson::Collator::same(scan.index->spec().collator.get(), collator)) return {};
  std::size_t combinations = 1;
  for (std::size_t split = 0; combinations <= max_merged_scans; ++split) {
    if (split > 0 && combinations * count_intervals(scan) > max_copied_intervals) break;
    if (const auto direction = direction_for(scan, split, sort)) {
      std::vector<IndexScan> scans = split_leading_points(scan, split);
      for (IndexScan& one : scans) one.direction = *direction;
      return scans;
    }
    if (split == scan.fields.size() || !are_points(scan.fields[split])) break;
    combinations *= scan.fields[split].size();
  }
  return {};
}

}  // namespace sheaf::query
