#include "query/access/geo/geo_index.h"

#include "engine/bson/sort_key.h"
#include "query/access/geo/stored_locations.h"
#include "query/access/ordered/field_bounds.h"
#include "query/access/ordered/key_range_cursor.h"
#include "query/access/ordered/ordered_index.h"
#include "query/lang/common/path.h"
#include "query/lang/match/search_operators.h"

namespace sheaf::query {
namespace {

// A search pays a seek for each cell, and reads what lies in the cells and outside its region.
constexpr std::size_t most_searched_cells = 48;
constexpr int last_searched_level = 26;

bool is_geospatial(const IndexSpec& spec, std::size_t field) {
  return spec.kinds[field] >= IndexSpec::FieldKind::Sphere;
}

bool has_one_geospatial_field(const IndexSpec& spec) {
  return std::ranges::count_if(spec.kinds,
                               [](IndexSpec::FieldKind kind) { return kind >= IndexSpec::FieldKind::Sphere; }) == 1;
}

using FieldValues = absl::InlinedVector<bson::Value, 1>;

void add_combinations(const IndexSpec& spec, std::span<const FieldValues> fields, std::string key,
                      std::string_view payload, IndexEntries& entries) {
  if (fields.empty()) return entries.add(std::move(key), payload);
  const bool is_descending = spec.kinds[spec.kinds.size() - fields.size()] == IndexSpec::FieldKind::Descending;
  for (const bson::Value& value : fields[0]) {
    std::string longer;
    longer.reserve(key.size() + 2 * sizeof(Cell));
    bson::append_sort_key(longer.append(key), value, spec.collator.get(), is_descending);
    add_combinations(spec, fields.subspan(1), std::move(longer), payload, entries);
  }
}

// A region that some location at `path` must be in for `condition` to pass.
const Predicate* find_region(const Predicate& condition, std::string_view path) {
  using enum Predicate::Kind;
  if (condition.kind == Other)
    return condition.path == path && test_of<RegionTest>(condition) != nullptr ? &condition : nullptr;
  if (condition.kind == ElemMatchDocument && path.size() > condition.path.size() &&
      starts_with_path(path, condition.path)) {
    return find_region(condition.children[0], path.substr(condition.path.size() + 1));
  }
  for (const Predicate& child : condition.kind == And ? std::span(condition.children) : std::span<const Predicate>()) {
    if (const Predicate* found = find_region(child, path)) return found;
  }
  return nullptr;
}

// A stored shape may lie in a cell that is larger than those of the region.
Intervals cells_to_search(const IndexSpec& spec, const geo::Region& region, bool has_shapes) {
  const auto overlap = [&](const geo::Rectangle& rectangle) { return region.overlap(rectangle); };
  Intervals intervals;
  std::set<std::int64_t> larger;
  for (Cell cell : Grid(spec).cover(overlap, most_searched_cells, last_searched_level)) {
    intervals.push_back(cell.ids_within());
    while (has_shapes && cell.level > 0) {
      cell = cell.parent();
      if (cell.level <= StoredLocations::last_shape_level && !larger.insert(cell.id()).second) break;
    }
  }
  for (const std::int64_t id : larger) intervals.push_back(Interval::point(bson::Value(id)));
  return normalize(std::move(intervals), nullptr);
}

// Bounds a geospatial field by a region, if the request has one for it.
bool narrow_to_region(std::size_t field, const AccessRequest& request, AccessPath& path) {
  const IndexSpec& spec = path.index->spec();
  for (std::size_t at = 0; at < request.conditions.size(); ++at) {
    const Predicate* test = find_region(*request.conditions[at], spec.paths[field]);
    if (test == nullptr) continue;
    const std::uint32_t met = path.fields[field].array_parts;
    path.fields[field].intervals =
        cells_to_search(spec, *test_of<RegionTest>(*test)->region, (met & GeoIndex::met_shape) != 0);
    path.search = test->test;
    path.used |= bit_for(at);
    if (met == 0 && test == request.conditions[at] && has_one_geospatial_field(spec)) path.settled |= bit_for(at);
    return true;
  }
  return false;
}

// Passes over the points that lie in the region's cells and outside the region.
class RegionCursor final : public IndexCursor {
 public:
  RegionCursor(std::unique_ptr<IndexCursor> cells, const geo::Region& region)
      : cells_(std::move(cells)), region_(region) {}

  Step next() override {
    const Step step = cells_->next();
    if (step != Step::Entry) return step;
    entry_ = cells_->entry();
    const std::optional<geo::Position> point = GeoIndex::point_of(entry_);
    return !point || region_.accepts(*point) ? Step::Entry : Step::Miss;
  }

  void skip_past(std::size_t count) override { cells_->skip_past(count); }
  bool is_exhausted() const override { return cells_->is_exhausted(); }

 private:
  std::unique_ptr<IndexCursor> cells_;
  const geo::Region& region_;
};

}  // namespace

void GeoIndex::add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const {
  const IndexSpec& spec = index.spec();
  absl::InlinedVector<FieldValues, 3> fields(spec.paths.size());
  bool has_location = false;
  std::string payload;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (is_geospatial(spec, field)) {
      const StoredLocations locations(spec, field, document);
      for (const Cell cell : locations.cells) fields[field].emplace_back(cell.id());
      has_location = has_location || !locations.cells.empty();
      entries.arrays[field] = (locations.has_array ? met_array : 0) | (locations.has_shape ? met_shape : 0);
      if (locations.only_point && has_one_geospatial_field(spec)) append_little_endian(payload, *locations.only_point);
    } else {
      const KeyTuples tuples = extract_key_tuples(document, {&spec.paths[field], 1});
      for (const bson::ValueView value : tuples.values)
        fields[field].push_back(bson::Value::borrow(value.is_missing() ? bson::null : value));
      entries.arrays[field] = tuples.arrays[0];
    }
    if (fields[field].empty()) fields[field].push_back(bson::Value::null());
  }
  if (has_location) add_combinations(spec, fields, index.prefix(), payload, entries);
}

bool GeoIndex::has_same_entries(const Index& index, bson::DocumentView before, bson::DocumentView after) const {
  const auto is_same = [&](const std::string& path) { return have_same_field(path, before, after); };
  return !index.spec().partial_filter && std::ranges::all_of(index.spec().paths, is_same);
}

// The path for $near leaves its geospatial field open, since that search chooses its cells as it goes.
void GeoIndex::propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const {
  const IndexSpec& spec = index.spec();
  std::vector<KeyField> fields = OrderedIndex::key_fields(index);
  for (std::size_t field = 0; field < fields.size(); ++field) {
    fields[field].content = is_geospatial(spec, field) ? KeyField::Content::Opaque : KeyField::Content::Ordered;
    if (is_geospatial(spec, field)) fields[field].collator = nullptr;
  }
  const std::size_t first_new = paths.size();
  add_bounded_paths(
      index, std::move(fields), request, [&](std::size_t field, const Bounds&) { return !is_geospatial(spec, field); },
      paths);

  const auto near =
      std::ranges::find_if(request.conditions, [](const Predicate* test) { return is_near_search(*test); });
  const bool same_collation = bson::Collator::same(spec.collator.get(), request.collator);
  for (AccessPath& path : std::span(paths).subspan(first_new)) {
    bool needs_location = false;
    for (std::size_t field = 0; field < path.fields.size(); ++field) {
      if (!is_geospatial(spec, field)) continue;
      if (near != request.conditions.end() ? (*near)->path != spec.paths[field]
                                           : !narrow_to_region(field, request, path))
        continue;
      needs_location = true;
      path.is_bounded = path.is_bounded || field == 0;
    }
    path.is_complete = needs_location && implies_partial_filter(index, request, same_collation);
  }
}

std::unique_ptr<IndexCursor> GeoIndex::open(const AccessPath& path, txn::Transaction& transaction) const {
  std::unique_ptr<IndexCursor> cells = open_key_ranges(path, transaction);
  if (!path.search) return cells;
  return std::make_unique<RegionCursor>(std::move(cells), *static_cast<const RegionTest&>(*path.search).region);
}

std::optional<std::size_t> GeoIndex::field_at(const IndexSpec& spec, std::string_view path) {
  const std::size_t field = std::ranges::find(spec.paths, path) - spec.paths.begin();
  return field < spec.paths.size() && is_geospatial(spec, field) ? std::optional(field) : std::nullopt;
}

std::optional<geo::Position> GeoIndex::point_of(const StoredEntry& entry) {
  if (entry.payload.empty()) return std::nullopt;
  return geo::Position{load<double>(entry.payload.data()), load<double>(entry.payload.data() + sizeof(double))};
}

bool GeoIndex::measures_in(const IndexSpec& spec, geo::Proximity::Unit unit) {
  return unit !=
         (spec.kinds[0] == IndexSpec::FieldKind::Plane ? geo::Proximity::Unit::Metres : geo::Proximity::Unit::Flat);
}

}  // namespace sheaf::query
