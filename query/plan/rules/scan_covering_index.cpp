// Reads all of an index in place of a large collection, if it holds every field that is needed and order does not
// matter.
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

bool rules::scan_covering_index(Plan& plan, const RuleContext& context) {
  const Needs& needs = context.needs;
  if (!plan[0].branches.empty() || !needs.fields || !needs.ignores_order) return false;
  const SearchHead head(plan);
  if (head.sort != nullptr || head.slice.node_count > 0 || !is_large(head.collection(), context.query)) return false;
  std::vector<std::string> read = dependencies_of(Conditions(head.conditions.begin(), head.conditions.end())).paths;
  read.insert(read.end(), needs.fields->begin(), needs.fields->end());
  std::vector<AccessPath> paths;
  for (const Index* index : head.usable_indexes())
    type_of(*index).propose(*index, {{}, context.query.collator()}, paths);
  std::erase_if(paths, [&](const AccessPath& path) {
    return !path.is_complete || path.may_repeat || !path.fields_holding(read);
  });
  if (paths.empty()) return false;
  AccessPath& narrowest =
      *std::ranges::min_element(paths, {}, [](const AccessPath& path) { return path.fields.size(); });
  plan[0].branches.push_back(head.scanning_index(std::move(narrowest), needs));
  return true;
}

}  // namespace sheaf::query
