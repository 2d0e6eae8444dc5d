// Computes what a filter can know before it sees a document, such as {$add: ["$$NOW", 1000]}, and splits each $expr
// into conditions.
#include "query/lang/match/folding.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::fold_constants(Plan& plan, const RuleContext& context) {
  bool has_folded = false;
  for (PlanNode& node : plan) {
    if (auto* match = node.as<node::Match>())
      has_folded |= fold_conditions(match->conditions, Variables::Unbound, context.query.environment);
  }
  return has_folded;
}

}  // namespace sheaf::query
