// Moves Skip, Limit and Sample ahead of the nodes that give one row for each input, and tells each Sort how many rows
// will be read.
#include "query/plan/node_properties.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::push_limits(Plan& plan, const RuleContext& context) {
  bool has_changed = false;
  for (std::size_t from = 2; from < plan.size(); ++from) {
    if (!plan[from].is<node::Skip, node::Limit, node::Sample>()) continue;
    std::size_t to = from;
    while (to > 1 && is_one_to_one(plan[to - 1])) --to;
    if (to == from) continue;
    context.query.interrupt().poll(from - to);
    move_node(plan, from, to);
    has_changed = true;
  }
  for (std::size_t at = 0; at < plan.size(); ++at) {
    auto* sort = plan[at].as<node::Sort>();
    if (sort == nullptr) continue;
    sort->limit = rows_needed(Nodes(plan).subspan(at + 1));
    has_changed = has_changed || sort->limit;
  }
  return has_changed;
}

}  // namespace sheaf::query
