// Moves a Sort ahead of the joins and computations that it does not depend on: to where an index can give its order, or
// where its limit saves them work.
#include <algorithm>

#include "query/plan/node_properties.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

// The same order in terms of the node's input.
std::optional<SortPattern> order_before(const PlanNode& node, const SortPattern& order) {
  SortPattern before;
  for (std::size_t field = 0; field < order.paths().size(); ++field) {
    std::optional<Origin> origin = origin_of(node, order.paths()[field]);
    if (!origin || origin->likeness == Origin::Likeness::SameScalars ||
        std::ranges::count(before.paths(), origin->path) > 0)
      return std::nullopt;
    before.add(std::move(origin->path), order.is_descending(field));
  }
  return before;
}

// An index that has all the paths, and has met no array on them, also shows that the sort cannot fail on any document.
bool has_index_for(const PlanNode& source, const SortPattern& order) {
  const auto* search = source.as<node::Search>();
  if (search == nullptr || !search->collection) return false;
  return std::ranges::any_of(search->collection->indexes, [&](const Index& index) {
    const IndexSpec& spec = index.spec();
    return !spec.partial_filter && spec.is_usable() && !index.wildcard() && !spec.is_for_search() &&
           std::ranges::all_of(order.paths(), [&](const std::string& path) {
             const std::size_t field = std::ranges::find(spec.paths, path) - spec.paths.begin();
             return field < spec.paths.size() && index.multikey().array_parts(field) == 0;
           });
  });
}

// Where the Sort at `from` does best, and its order there.
std::pair<std::size_t, SortPattern> best_place(const Plan& plan, std::size_t from) {
  const bool has_limit = rows_needed(Nodes(plan).subspan(from + 1)).has_value();
  const std::size_t after_search = plan[1].is<node::Match>() ? 2 : 1;
  SortPattern order = plan[from].as<node::Sort>()->order;
  std::pair best(from, order);
  bool is_worth_it = true;
  for (std::size_t to = from; to > after_search; --to) {
    const PlanNode& node = plan[to - 1];
    std::optional<SortPattern> before = is_one_to_one(node) || has_limit ? order_before(node, order) : std::nullopt;
    if (!before) return best;
    order = *std::move(before);
    // A dotted path may sort differently once a projection has been through its arrays.
    const bool is_plain =
        std::ranges::all_of(order.paths(), [](const std::string& path) { return PathView(path).is_last(); });
    is_worth_it = is_worth_it && is_one_to_one(node) && (node.is<node::Join>() || (has_limit && is_plain));
    if (is_worth_it) best = {to - 1, order};
  }
  return from > after_search && has_index_for(plan[0], order) ? std::pair(after_search, order) : best;
}

}  // namespace

bool rules::push_sorts(Plan& plan, const RuleContext& context) {
  bool has_moved = false;
  for (std::size_t from = 2; from < plan.size(); ++from) {
    if (!plan[from].is<node::Sort>() || plan[from - 1].is<node::Sort>() || (from == 2 && plan[1].is<node::Match>()))
      continue;
    context.query.interrupt().poll(from);
    auto [to, order] = best_place(plan, from);
    if (to == from) continue;
    plan[from].as<node::Sort>()->order = std::move(order);
    move_node(plan, from, to);
    has_moved = true;
  }
  return has_moved;
}

}  // namespace sheaf::query
