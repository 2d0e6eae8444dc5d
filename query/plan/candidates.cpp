#include "query/plan/candidates.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "query/access/record_store.h"

namespace sheaf::query {
namespace {

const Index& hinted_index(const node::Search& search) {
  const Index* found = nullptr;
  for (const Index& index : search.collection->indexes) {
    if (index.spec().hidden || !index.spec().is_identified_by(search.hints.index)) continue;
    if (found != nullptr) fail(ErrorCode::IndexNotFound, "the hint fits two indexes: give the name of one");
    found = &index;
  }
  if (found == nullptr)
    fail(ErrorCode::BadValue, "the hint names no visible index of {}", search.collection->name.full_name());
  if (found->spec().is_outdated) fail_as_outdated(found->spec());
  return *found;
}

std::string key_from(bson::DocumentView bound, const Index& index) {
  std::vector<bson::ValueView> values;
  for (const bson::Field field : bound) values.push_back(field.value);
  const auto has_name = [](const std::string& path, bson::Field field) { return path == field.name; };
  const std::vector<std::string>& paths = index.spec().paths;
  const bool fits = std::equal(paths.begin(), paths.end(), bound.begin(), bound.end(), has_name);
  std::optional<std::string> key = fits ? type_of(index).key_for(index, values) : std::nullopt;
  if (!key) fail(ErrorCode::MinMaxIndexMismatch, "min and max must have exactly the fields of the hinted index");
  return *std::move(key);
}

storage::KeyRange range_between(const SearchHints& hints, const Index& index) {
  storage::KeyRange range = storage::KeyRange::with_prefix(index.prefix());
  if (!hints.min.empty()) range.lower = key_from(hints.min, index);
  if (!hints.max.empty()) range.upper = key_from(hints.max, index);
  if (range.lower >= range.upper) fail(ErrorCode::MinNotBelowMax, "min must be below max in the order of the index");
  return range;
}

template <class Scan, class Candidate>
std::vector<Scan*> scans_of(Candidate& candidate) {
  if (Scan* scan = candidate[0].template as<node::IndexScan>()) return {scan};
  std::vector<Scan*> scans;
  if (!candidate[0].template is<node::IndexUnion>()) return scans;
  for (auto& branch : candidate[0].branches) scans.push_back(branch[0].template as<node::IndexScan>());
  return scans;
}

}  // namespace

SearchHead::SearchHead(const Plan& plan) : search(*plan[0].as<node::Search>()) {
  if (size < plan.size() && plan[size].is<node::Match>()) conditions = plan[size++].as<node::Match>()->conditions;
  if (size < plan.size() && plan[size].is<node::Sort>()) sort = &plan[size++];
  slice = RowSlice(Nodes(plan).subspan(size));
  slice_nodes = Nodes(plan).subspan(size, slice.node_count);
  size += slice.node_count;
}

const SortPattern& SearchHead::order() const {
  static const SortPattern none;
  return sort != nullptr ? sort->as<node::Sort>()->order : none;
}

std::vector<const Predicate*> SearchHead::predicates() const {
  std::vector<const Predicate*> all;
  all.reserve(conditions.size());
  for (const Filter& condition : conditions) all.push_back(&condition.root());
  return all;
}

std::vector<const Index*> SearchHead::usable_indexes() const {
  if (search.hints.natural_order || search.hints.has_bounds()) return {};
  if (!search.hints.index.is_missing()) return {&hinted_index(search)};
  std::vector<const Index*> visible;
  visible.reserve(collection().indexes.size());
  for (const Index& index : collection().indexes) {
    if (index.spec().is_usable()) visible.push_back(&index);
  }
  return visible;
}

void SearchHead::add_order_and_slice(Plan& candidate, bool is_sorted) const {
  if (sort != nullptr && !is_sorted) candidate.emplace_back(*sort).as<node::Sort>()->breaks_ties_by_id = true;
  candidate.insert(candidate.end(), slice_nodes.begin(), slice_nodes.end());
}

Plan SearchHead::scanning_indexes(std::vector<AccessPath> paths, ConditionSet settled, bool is_sorted,
                                  const Needs& needs) const {
  node::Fetch fetch{.collection = search.collection, .is_unique = paths.size() == 1 && paths[0].finds_at_most_one()};
  for (std::size_t at = 0; at < conditions.size(); ++at) {
    if ((settled & bit_for(at)) == 0) fetch.filter.push_back(conditions[at]);
  }
  const bool merges = paths.size() > 1 && is_sorted && sort != nullptr;
  const auto scan_of = [&](AccessPath& path) {
    return node::IndexScan{
        .collection = search.collection, .path = std::move(path), .keeps_keys = merges || needs.shows_keys};
  };
  Plan candidate;
  candidate.reserve(size + 1);
  if (paths.size() == 1) {
    candidate.emplace_back(scan_of(paths[0]));
  } else {
    PlanNode& all = candidate.emplace_back(node::IndexUnion{.order = merges ? order() : SortPattern()});
    for (AccessPath& path : paths) all.branches.emplace_back().emplace_back(scan_of(path));
  }
  candidate.emplace_back(std::move(fetch));
  add_order_and_slice(candidate, is_sorted);
  return candidate;
}

// With arrays, `min` and `max` may hide the key by which a document sorts, and a narrowing may change that key.
std::vector<AccessPath> SearchHead::paths_in_order(const AccessPath& path) const {
  const bool has_arrays = std::ranges::any_of(path.fields, &KeyField::array_parts);
  if (has_arrays && (path.range || sort->as<node::Sort>()->narrowing_shows)) return {};
  return path.in_order_of(order());
}

Plan SearchHead::scanning_index(AccessPath path, const Needs& needs) const {
  const ConditionSet settled = path.settled;
  const bool needs_no_order = sort == nullptr || path.finds_at_most_one();
  std::vector<AccessPath> paths = needs_no_order ? std::vector<AccessPath>() : paths_in_order(path);
  const bool is_sorted = needs_no_order || !paths.empty();
  if (paths.empty()) paths.push_back(std::move(path));
  return scanning_indexes(std::move(paths), settled, is_sorted, needs);
}

Plan SearchHead::scanning_collection() const {
  Plan candidate;
  candidate.reserve(size);
  candidate.emplace_back(
      node::CollectionScan{.collection = search.collection,
                           .direction = search.hints.natural_order.value_or(storage::Direction::Forward),
                           .filter = {conditions.begin(), conditions.end()}});
  add_order_and_slice(candidate, false);
  return candidate;
}

Plan SearchHead::scanning_in_natural_order(const Needs& needs) const {
  if (!collection().options.clustered_index || sort != nullptr || (needs.ignores_order && slice.node_count == 0))
    return scanning_collection();
  const Index& by_id = collection().indexes[0];
  std::vector<AccessPath> paths;
  type_of(by_id).propose(by_id, {}, paths);
  paths[0].direction = search.hints.natural_order.value_or(storage::Direction::Forward);
  return scanning_indexes(std::move(paths), 0, true, needs);
}

// A hinted index is followed even if it is too sparse or partial to have every match.
void add_hinted_candidate(Plan& plan, const RuleContext& context) {
  const SearchHead head(plan);
  const SearchHints& hints = head.search.hints;
  if (hints.index.is_missing()) {
    if (hints.has_bounds()) fail(ErrorCode::NoQueryExecutionPlans, "min and max need a hint");
    return;
  }
  const Index& index = hinted_index(head.search);
  const std::optional<storage::KeyRange> range =
      hints.has_bounds() ? std::optional(range_between(hints, index)) : std::nullopt;
  const std::vector<const Predicate*> predicates = range ? std::vector<const Predicate*>() : head.predicates();
  std::vector<AccessPath> paths;
  type_of(index).propose(index, {predicates, context.query.collator()}, paths);
  if (index.wildcard()) std::erase_if(paths, [](const AccessPath& path) { return !path.is_complete; });
  if (paths.empty() && index.wildcard() && !range && add_index_candidates(plan, context))
    return;  // One scan for each branch of an $or.
  if (paths.empty()) fail(ErrorCode::NoQueryExecutionPlans, "the hinted index cannot answer this query");
  for (AccessPath& path : paths) {
    path.range = range;
    plan[0].branches.push_back(head.scanning_index(std::move(path), context.needs));
  }
}

std::vector<node::IndexScan*> index_scans_of(Plan& candidate) { return scans_of<node::IndexScan>(candidate); }

std::vector<const node::IndexScan*> index_scans_of(const Plan& candidate) {
  return scans_of<const node::IndexScan>(candidate);
}

bool decode_from_keys(std::span<node::IndexScan* const> scans, std::span<const std::string> paths) {
  const auto holds_all = [&](const node::IndexScan* scan) { return scan->path.fields_holding(paths).has_value(); };
  if (!std::ranges::all_of(scans, holds_all)) return false;
  for (node::IndexScan* scan : scans) scan->decoded |= *scan->path.fields_holding(paths);
  return true;
}

bool is_blocking(const Plan& candidate) { return std::ranges::any_of(candidate, &PlanNode::is<node::Sort>); }

bool has_index_on(const Collection& collection, std::span<const std::string> paths) {
  return std::ranges::any_of(collection.indexes, [&](const Index& index) {
    const std::vector<std::string>& fields = index.spec().paths;
    return index.wildcard() || std::ranges::find_first_of(fields, paths, starts_with_path) != fields.end();
  });
}

bool is_large(const Collection& collection, const QueryContext& context) {
  return RecordStore(context.transaction, collection).last_id() >= context.settings.large_collection;
}

}  // namespace sheaf::query
