// Tests the conditions that the keys can decide before the documents are fetched.
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::filter_on_keys(Plan& plan, const RuleContext& /*context*/) {
  node::Fetch& fetch = *plan[1].as<node::Fetch>();
  if (fetch.filter.empty() || fetch.is_unique) return false;
  const std::vector<node::IndexScan*> scans = index_scans_of(plan);
  constexpr std::size_t max_copies = 16;  // Each scan gets the conditions.
  if (scans.size() > max_copies) return false;
  Conditions left;
  for (Filter& condition : fetch.filter) {
    const Dependencies dependencies = dependencies_of(condition.root());
    // One that can fail must not overtake its guards. One that is random must not be tested for each of several
    // entries.
    if ((dependencies.can_fail && !left.empty()) || dependencies.is_random ||
        !decode_from_keys(scans, dependencies.paths)) {
      left.push_back(std::move(condition));
      continue;
    }
    for (node::IndexScan* scan : scans) scan->filter.push_back(condition);
  }
  const bool has_moved = left.size() < fetch.filter.size();
  fetch.filter = std::move(left);
  return has_moved;
}

}  // namespace sheaf::query
