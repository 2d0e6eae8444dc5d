// Searches a time series by its first index even if no condition gives a whole source, as with {"sensor.room": "a"} or
// a range of time alone. The scan seeks the range in each source, and passes over a source that its first measurement
// shows to be another.

#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::skip_other_sources(Plan& plan, const RuleContext& context) {
  const Collection& collection = *plan[0].as<node::Search>()->collection;
  const std::optional<Series>& series = collection.options.series;
  if (!series || !series->has_sources()) return false;
  const SearchHead head(plan);
  const Index& index = collection.indexes[0];
  if (!head.search.hints.is_empty() || index.spec().is_outdated) return false;

  std::vector<AccessPath> paths;
  type_of(index).propose(index, {head.predicates(), context.query.collator()}, paths);
  if (paths[0].is_bounded) return false;

  // Measurements with one key for their source must all get the same verdict.
  Conditions of_source;
  const bool has_one_key_each = paths[0].fields[0].array_parts == 0 &&
                                bson::Collator::same(index.spec().collator.get(), context.query.collator());
  for (const Filter& condition : has_one_key_each ? head.conditions : std::span<const Filter>()) {
    const auto is_of_source = [&](const std::string& path) { return series->is_of_source(path); };
    if (!condition.has_expr() && std::ranges::all_of(dependencies_of(condition.root()).paths, is_of_source) &&
        treats_equal_values_alike(condition.root(), context.query.collator())) {
      of_source.push_back(condition);
    }
  }
  if (of_source.empty() && paths[0].used == 0) return false;

  const ConditionSet settled = paths[0].settled;
  Plan candidate = head.scanning_indexes({std::move(paths[0])}, settled, false, context.needs);
  candidate[0].as<node::IndexScan>()->source_filter = std::move(of_source);
  plan[0].branches.push_back(std::move(candidate));
  return true;
}

}  // namespace sheaf::query
