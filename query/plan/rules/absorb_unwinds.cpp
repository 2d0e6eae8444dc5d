// Lets a join do the $unwind of its own result. It then builds no array, which has a limit of size, and a filter on the
// joined documents can move into its inner side.
#include <algorithm>

#include "query/plan/node_properties.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

// Such a Match can as well come after the $unwind. push_filters then takes it ahead of the join.
bool is_unconcerned(const PlanNode& node, const node::Unwind& unwind) {
  if (!node.is<node::Match>()) return false;
  const Dependencies dependencies = dependencies_of(node);
  const PlanNode unwinding(unwind);
  return !dependencies.is_random && std::ranges::all_of(dependencies.paths, [&](const std::string& path) {
    const std::optional<Origin> origin = origin_of(unwinding, path);
    return origin && origin->likeness == Origin::Likeness::Exact;
  });
}

}  // namespace

bool rules::absorb_unwinds(Plan& plan, const RuleContext& /*context*/) {
  bool has_absorbed = false;
  for (std::size_t at = 0; at + 1 < plan.size(); ++at) {
    auto* join = plan[at].as<node::Join>();
    if (join == nullptr) continue;
    const auto next = std::find_if_not(node_at(plan, at + 1), plan.end(), std::mem_fn(&PlanNode::is<node::Match>));
    const auto* unwind = next != plan.end() ? next->as<node::Unwind>() : nullptr;
    if (unwind == nullptr || unwind->path != join->as ||
        !std::all_of(node_at(plan, at + 1), next,
                     [&](const PlanNode& match) { return is_unconcerned(match, *unwind); })) {
      continue;
    }
    join->unwind = *unwind;
    plan.erase(next);
    has_absorbed = true;
  }
  return has_absorbed;
}

}  // namespace sheaf::query
