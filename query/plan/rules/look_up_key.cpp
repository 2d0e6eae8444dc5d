// Answers equalities on all the fields of a unique index by looking that key up, with no bounds and no candidates.
#include <algorithm>

#include "engine/bson/collator.h"
#include "query/plan/candidates.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

// The conditions that name a key, with a value for each field.
struct NamedKey {
  std::array<bson::ValueView, max_key_fields> values;
  ConditionSet conditions = 0;
};

// The key is that of exactly the documents that pass those conditions. With arrays that holds only for a single field,
// since two conditions may be passed by different elements.
bool find_key(const Index& index, std::span<const Filter> conditions, NamedKey& key) {
  const std::vector<std::string>& paths = index.spec().paths;
  key.conditions = 0;
  for (std::size_t field = 0; field < paths.size(); ++field) {
    const auto found = std::ranges::find_if(conditions, [&](const Filter& condition) {
      const Predicate& test = condition.root();
      return test.kind == Predicate::Kind::Equal && test.path == paths[field] && !test.operand.is_array() &&
             !test.operand.is_nullish();
    });
    if (found == conditions.end() || has_array_position(paths[field]) ||
        (paths.size() > 1 && index.multikey().array_parts(field) != 0))
      return false;
    key.values[field] = found->root().operand;
    key.conditions |= bit_for(found - conditions.begin());
  }
  return true;
}

bool is_covered_by(const Index& index, Nodes nodes, const Needs& of_output) {
  const auto is_indexed = [&](const std::string& path) { return std::ranges::count(index.spec().paths, path) > 0; };
  // Most projections keep _id, and seeing that is quick.
  if (nodes.size() == 1 && origin_of(nodes[0], "_id") && !is_indexed("_id")) return false;
  const std::optional<std::vector<std::string>> fields = fields_needed(nodes, of_output);
  return fields && std::ranges::all_of(*fields, is_indexed);
}

}  // namespace

bool rules::look_up_key(Plan& plan, const RuleContext& context) {
  const SearchHead head(plan);
  if (!head.search.hints.is_empty() || plan.back().is<node::Present>() ||
      context.query.scope.wanted_metadata.has(Metadata::IndexKey))
    return false;
  NamedKey key;
  for (const Index& index : head.collection().indexes) {
    const IndexSpec& spec = index.spec();
    // Unless just one document is asked for, a compound index is scanned, so that explain shows bounds as in MongoDB.
    if (!index.is_unique() || !spec.is_usable() || spec.is_for_search() || spec.partial_filter ||
        (spec.paths.size() > 1 && head.slice.end != 1U) ||
        !bson::Collator::same(spec.collator.get(), context.query.collator()) ||
        !find_key(index, head.conditions, key)) {
      continue;
    }
    // For _id, MongoDB does not look for a plan that needs no document either.
    if (!spec.is_id() && is_covered_by(index, Nodes(plan).subspan(head.size), context.needs)) return false;
    if (spec.paths.size() > 1) index.multikey().note_read_by(context.query.transaction);
    node::KeyLookup lookup{.collection = head.search.collection,
                           .index = &index,
                           .key = *type_of(index).key_for(index, std::span(key.values).first(spec.paths.size()))};
    for (std::size_t at = 0; at < head.conditions.size(); ++at) {
      if ((key.conditions & bit_for(at)) == 0) lookup.filter.push_back(head.conditions[at]);
    }
    // There is at most one row, so only a Skip can matter.
    replace_head(plan, head.slice.begin == 0 ? head.size : head.size - head.slice.node_count,
                 PlanNode(std::move(lookup)));
    return true;
  }
  return false;
}

}  // namespace sheaf::query
