// Splits each Match into its conditions, and moves each as early as it can go.
#include <algorithm>

#include "query/plan/candidates.h"
#include "query/plan/rules/condition_passage.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

// Each path of each condition may visit every node, so this bounds the work. Further conditions stay where they are.
constexpr std::size_t max_visits = 500'000;

// Takes the Match nodes out of a plan, places their conditions in the gaps between the other nodes, and makes a Match
// of each gap again.
class FilterPusher {
 public:
  explicit FilterPusher(QueryContext& context) : context_(context) {}

  bool run(Plan& plan) {
    for (PlanNode& node : plan) {
      if (auto* match = node.as<node::Match>()) {
        has_moved_ = has_moved_ || !gaps_.back().empty();
        for (const Filter& condition : match->conditions) place(condition);
      } else {
        nodes_.push_back(std::move(node));
        gaps_.emplace_back();
      }
    }
    plan.clear();
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
      plan.push_back(std::move(nodes_[at]));
      // An expression is slow and can fail, so the plain conditions guard it.
      std::ranges::stable_partition(gaps_[at], [](const Filter& condition) { return !condition.has_expr(); });
      if (!gaps_[at].empty()) plan.emplace_back(node::Match{std::move(gaps_[at])});
    }
    return has_moved_;
  }

 private:
  // A copy of a condition that ends up in a gap, or in the branch of the node before that gap.
  struct Landing {
    std::size_t gap = 0;
    Filter condition;
    bool is_in_branch = false;
  };

  void place(const Filter& condition) {
    const std::size_t last = gaps_.size() - 1;
    const Dependencies dependencies = dependencies_of(condition.root());
    const bool may_move = last > 0 && !dependencies.is_random && visits_ < max_visits;
    std::vector<Landing> landings;
    if (may_move) {
      landings = follow(condition, last, dependencies.can_fail);
      visits_ += (last - landings.back().gap) * std::max<std::size_t>(dependencies.paths.size(), 1);
    }
    // What comes before a correlated condition is done only once for a join, so moving it pays only with an index.
    if (!may_move || (dependencies.reads_variables() && !reaches_index(landings.back())))
      landings = {{last, condition}};
    for (Landing& landing : landings) {
      has_moved_ = has_moved_ || landing.gap != last || landing.is_in_branch;
      if (landing.is_in_branch) {
        nodes_[landing.gap].branches[0].emplace_back(node::Match{{std::move(landing.condition)}});
      } else {
        gaps_[landing.gap].push_back(std::move(landing.condition));
      }
    }
  }

  // A condition that can fail overtakes no other, which may be its guard.
  std::vector<Landing> follow(Filter condition, std::size_t gap, bool can_fail) const {
    std::vector<Landing> landings;
    for (bool is_original = true; gap > 0 && (!can_fail || gaps_[gap].empty()); --gap) {
      context_.interrupt().poll();
      const PlanNode& node = nodes_[gap];
      if (std::optional<Filter> inner =
              node.is<node::Join>() ? pass_inside(*node.as<node::Join>(), condition) : std::nullopt) {
        landings.push_back({gap, *std::move(inner), true});
        return landings;
      }
      std::optional<Passage> passage = pass_before(node, condition, context_.collator());
      if (!passage) break;
      if (node.is<node::UnionWith>()) landings.push_back({gap, condition, true});
      if (!passage->is_equivalent && std::exchange(is_original, false)) landings.push_back({gap, condition});
      condition = std::move(passage->condition);
    }
    landings.push_back({gap, std::move(condition)});
    return landings;
  }

  bool reaches_index(const Landing& landing) const {
    const auto* search = nodes_[0].as<node::Search>();
    return landing.gap == 0 && search != nullptr && search->collection &&
           has_index_on(*search->collection, dependencies_of(landing.condition.root()).paths);
  }

  QueryContext& context_;
  Plan nodes_;
  std::vector<Conditions> gaps_;  // The conditions that come after each node.
  std::size_t visits_ = 0;
  bool has_moved_ = false;
};

}  // namespace

bool rules::push_filters(Plan& plan, const RuleContext& context) {
  const bool has_later_match =
      plan.size() > 2 && std::any_of(node_at(plan, 2), plan.end(), std::mem_fn(&PlanNode::is<node::Match>));
  return has_later_match && FilterPusher(context.query).run(plan);
}

}  // namespace sheaf::query
