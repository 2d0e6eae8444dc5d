// Answers a count of a whole collection from its tally.
#include <algorithm>
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::count_from_tally(Plan& plan, const RuleContext& /*context*/) {
  const SearchHead head(plan);
  // A projection cannot change a count, unless it fails.
  const auto is_harmless = [](const PlanNode& node) {
    return node.is<node::Project>() && !dependencies_of(node).can_fail;
  };
  const auto counting = std::find_if_not(node_at(plan, head.size), plan.end(), is_harmless);
  const auto* count = counting != plan.end() ? counting->as<node::Count>() : nullptr;
  // A hinted index may lack some documents.
  if (count == nullptr || !head.conditions.empty() || !head.search.hints.index.is_missing() ||
      head.search.hints.has_bounds())
    return false;
  replace_head(
      plan, counting - plan.begin() + 1,
      PlanNode(node::TallyCount{head.search.collection, *count, head.slice.begin, head.slice.end.value_or(SIZE_MAX)}));
  return true;
}

}  // namespace sheaf::query
