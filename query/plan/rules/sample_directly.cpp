// Draws a small sample of a whole collection by guessing record ids, with no scan.
#include "query/access/record_store.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::sample_directly(Plan& plan, const RuleContext& context) {
  const node::Search& search = *plan[0].as<node::Search>();
  const auto* sample = plan.size() > 1 ? plan[1].as<node::Sample>() : nullptr;
  if (sample == nullptr || !search.hints.index.is_missing()) return false;
  const RecordStore records(context.query.transaction, *search.collection);
  if (!records.can_sample(sample->count)) return false;
  replace_head(plan, 2, PlanNode(node::RandomScan{search.collection, sample->count}));
  return true;
}

}  // namespace sheaf::query
