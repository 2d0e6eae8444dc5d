// Answers an equality on the only field of a unique index by looking that key up, with no bounds and no candidates.
#include <algorithm>

#include "engine/bson/collator.h"
#include "engine/bson/order.h"
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

// The key is then that of exactly the documents that pass.
bool is_lookup(const Predicate& test, const Index& index, const bson::Collator* collator) {
  const IndexSpec& spec = index.spec();
  return test.kind == Predicate::Kind::Equal && index.is_unique() && spec.paths.size() == 1 &&
         test.path == spec.paths[0] && !spec.hidden && !spec.partial_filter && !test.operand.is_array() &&
         !test.operand.is_nullish() && bson::Collator::same(spec.collator.get(), collator) &&
         !has_array_position(test.path);
}

bool needs_only(const std::string& path, Nodes nodes, const Needs& of_output) {
  if (nodes.size() == 1 && origin_of(nodes[0], "_id")) return false;  // As most projections keep it, this saves time.
  const std::optional<std::vector<std::string>> fields = fields_needed(nodes, of_output);
  return fields && std::cmp_equal(std::ranges::count(*fields, path), fields->size());
}

}  // namespace

bool rules::look_up_key(Plan& plan, const RuleContext& context) {
  const SearchHead head(plan);
  if (!head.search.hints.is_empty() || plan.back().is<node::Present>()) return false;
  for (const Index& index : head.collection().indexes) {
    const auto found = std::ranges::find_if(head.conditions, [&](const Filter& condition) {
      return is_lookup(condition.root(), index, context.query.collator());
    });
    if (found == head.conditions.end()) continue;
    // For _id, MongoDB does not look for a plan that needs no document either.
    if (&index != head.collection().indexes.data() &&
        needs_only(index.spec().paths[0], Nodes(plan).subspan(head.size), context.needs))
      return false;
    const bson::ValueView value = found->root().operand;
    node::KeyLookup lookup{
        .collection = head.search.collection, .index = &index, .key = *type_of(index).key_for(index, {&value, 1})};
    lookup.filter.assign(head.conditions.begin(), found);
    lookup.filter.insert(lookup.filter.end(), found + 1, head.conditions.end());
    // There is at most one row, so only a Skip can matter.
    replace_head(plan, head.slice.begin == 0 ? head.size : head.size - head.slice.node_count,
                 PlanNode(std::move(lookup)));
    return true;
  }
  return false;
}

}  // namespace sheaf::query
