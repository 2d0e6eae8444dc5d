// Lets a scan of a large collection compete with indexes that fetch documents, since a fetch costs several times as
// much as a step of a scan. The Trial opens it only once the indexes have proved to be wide.
#include <algorithm>

#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"
#include "txn/transaction.h"

namespace sheaf::query {

bool rules::race_collection_scan(Plan& plan, const RuleContext& context) {
  const SearchHead head(plan);
  // Where rows stream out of an index and each is a match, the scan would only change their order.
  const auto may_fetch_in_vain = [&](const Plan& candidate) {
    const auto* fetch = candidate.size() > 1 ? candidate[1].as<node::Fetch>() : nullptr;
    const auto* scan = candidate[0].as<node::IndexScan>();
    if (fetch == nullptr || fetch->is_unique ||
        (scan != nullptr && (scan->skipping.fields > 0 || !scan->source_filter.empty())))
      return false;
    if (is_blocking(candidate)) return true;
    // Most queries that stream from one value of an index are small, and a trial would be much of their cost.
    const bool is_range = scan == nullptr || !is_single_point(scan->path.fields[0].intervals);
    return head.sort == nullptr && !head.slice.end && (context.needs.reads_all || (is_range && !fetch->filter.empty()));
  };
  // A scan would make a serializable transaction conflict with every write to the collection.
  if (!head.search.hints.is_empty() || context.needs.shows_keys || context.query.transaction.is_serializable() ||
      !std::ranges::all_of(plan[0].branches, may_fetch_in_vain) || !is_large(head.collection(), context.query)) {
    return false;
  }
  plan[0].branches.push_back(head.scanning_collection());
  return true;
}

}  // namespace sheaf::query
