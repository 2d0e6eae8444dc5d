#include "query/plan/required_index.h"

#include "engine/base/fail.h"
#include "query/access/geo/geo_index.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/search_operators.h"
#include "query/plan/candidates.h"

namespace sheaf::query {
namespace {

bool holds_search(const Filter& condition) {
  return is_near_search(condition.root()) || any_node(condition.root(), is_text_search);
}

// Of those that can measure the distance, the one that the other conditions narrow most.
AccessPath choose_nearest_path(const SearchHead& head, const NearTest& near, const QueryContext& context) {
  const std::vector<const Predicate*> predicates = head.predicates();
  std::vector<AccessPath> paths;
  for (const Index* index : head.usable_indexes()) {
    if (!GeoIndex::field_at(index->spec(), near.path) ||
        (near.known && !GeoIndex::measures_in(index->spec(), near.known->unit())))
      continue;
    type_of(*index).propose(*index, {predicates, context.collator()}, paths);
  }
  std::erase_if(paths, [&](const AccessPath& path) {
    return !path.is_complete || (!path.is_bounded && head.search.hints.is_empty());
  });
  if (paths.empty()) {
    fail(ErrorCode::NoQueryExecutionPlans,
         "the search needs a geospatial index on '{}': 2dsphere for a GeoJSON point, or 2d for a flat distance, and "
         "conditions on any fields before it",
         near.path);
  }
  return std::move(*std::ranges::max_element(
      paths, {}, [](const AccessPath& path) { return std::pair(path.point_fields, std::popcount(path.used)); }));
}

Plan plan_nearest_first(const SearchHead& head, const QueryContext& context) {
  node::NearestScan scan{.collection = head.search.collection,
                         .near = std::static_pointer_cast<const NearTest>(head.conditions[0].root().test)};
  scan.path = choose_nearest_path(head, *scan.near, context);
  scan.filter.assign(head.conditions.begin() + 1, head.conditions.end());
  Plan nodes;
  nodes.emplace_back(std::move(scan));
  head.add_order_and_slice(nodes, false);
  return nodes;
}

Plan plan_text_search(Plan& plan, const RuleContext& context) {
  if (!plan[0].as<node::Search>()->hints.is_empty())
    fail(ErrorCode::BadValue, "$text chooses its index, and takes no hint");
  if (!rules::use_indexes(plan, context)) {
    fail(ErrorCode::NoQueryExecutionPlans,
         "the text index cannot serve this $text: it must be visible, with equalities on its leading fields and any "
         "partial filter met, and each other branch of an $or needs an index");
  }
  Plan nodes = std::move(plan[0].branches[0]);
  apply_rules(Rule::Phase::Keys, nodes, context);
  return nodes;
}

}  // namespace

bool prepare_required_search(Plan& plan) {
  node::Match searching;
  node::Match correlated;
  while (plan.size() > 1 && plan[1].is<node::Match>()) {
    for (const Filter& condition : plan[1].as<node::Match>()->conditions) {
      const bool is_correlated = !holds_search(condition) && dependencies_of(condition.root()).reads_variables();
      (is_correlated ? correlated : searching).conditions.push_back(condition);
    }
    plan.erase(node_at(plan, 1));
  }
  const bool has_search = std::ranges::any_of(searching.conditions, holds_search);
  std::ranges::stable_partition(searching.conditions, holds_search);
  if (!correlated.conditions.empty()) plan.emplace(node_at(plan, 1), std::move(correlated));
  plan.emplace(node_at(plan, 1), std::move(searching));
  return has_search;
}

void use_required_index(Plan& plan, QueryContext& context, const Needs& of_output) {
  const SearchHead head(plan);
  if (head.search.hints.natural_order) fail(ErrorCode::BadValue, "$text and $near cannot go in $natural order");
  const Needs needs = needs_of(Nodes(plan).subspan(head.size), of_output);
  replace_head(plan, head.size,
               is_near_search(head.conditions[0].root()) ? plan_nearest_first(head, context)
                                                         : plan_text_search(plan, {context, needs}));
}

}  // namespace sheaf::query
