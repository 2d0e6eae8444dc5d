// Fetches only the documents that are left after a Skip, or after a Sort with a limit that the keys can do.
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"
#include "txn/transaction.h"

namespace sheaf::query {

bool rules::fetch_late(Plan& plan, const RuleContext& context) {
  const auto* fetch = plan.size() > 2 ? plan[1].as<node::Fetch>() : nullptr;
  if (fetch == nullptr || !fetch->filter.empty()) return false;
  std::size_t after = 2;
  if (const auto* sort = plan[2].as<node::Sort>()) {
    std::vector<std::string> fields = sort->order.paths();
    std::erase_if(fields, [](const std::string& path) { return metadata_at(path).has_value(); });
    // Between two batches a transaction may change documents, which would then no longer fit their sorted keys.
    if (!sort->limit || context.query.transaction.is_multi_statement() ||
        !decode_from_keys(index_scans_of(plan), fields))
      return false;
    ++after;
  }
  for (std::size_t at = after; at < plan.size(); ++at) {
    if (plan[at].is<node::Skip>()) after = at + 1;
  }
  std::rotate(node_at(plan, 1), node_at(plan, 2), node_at(plan, after));
  return after > 2;
}

}  // namespace sheaf::query
