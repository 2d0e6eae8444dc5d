// Drops the Fetch if the keys hold every field that is needed, as for a covered projection or a count.
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::answer_from_keys(Plan& plan, const RuleContext& context) {
  if (!context.needs.fields || !plan[1].as<node::Fetch>()->filter.empty()) return false;
  std::vector<std::string> read = *context.needs.fields;
  if (const auto* sort = plan.size() > 2 ? plan[2].as<node::Sort>() : nullptr)
    read.insert(read.end(), sort->order.paths().begin(), sort->order.paths().end());
  if (!decode_from_keys(index_scans_of(plan), read)) return false;
  plan.erase(node_at(plan, 1));
  return true;
}

}  // namespace sheaf::query
