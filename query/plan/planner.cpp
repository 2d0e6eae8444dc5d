#include "query/plan/planner.h"

#include "query/lang/common/stack.h"
#include "query/plan/annotation.h"
#include "query/plan/candidates.h"
#include "query/plan/correlation.h"
#include "query/plan/required_index.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

void optimize_plan(Plan& plan, QueryContext& context, const Needs& of_output, bool is_repeated);

void plan_sources(Plan& plan, QueryContext& context, const Needs& of_output, bool is_repeated) {
  choose_access(plan, context, of_output);
  for (PlanNode& node : plan) {
    if (node.is<node::Probe>()) {
      plan_sources(node.branches[node::Probe::TableSource], context, {.reads_all = true}, false);
    } else if (node.is<node::Join, node::UnionWith, node::Facet>()) {
      for (Plan& branch : node.branches) {
        // A join's inner side is worth keeping in a table even if it is the same for every row.
        const bool is_inner_side = node.is<node::Join>();
        optimize_plan(branch, context, {},
                      is_inner_side || (is_repeated && node.is<node::UnionWith>() && is_correlated(branch)));
      }
    }
  }
}

// A plan is repeated if it is opened for each row of a join.
void optimize_plan(Plan& plan, QueryContext& context, const Needs& of_output, bool is_repeated) {
  check_stack_for_parsing();
  if (!context.scope.wanted_metadata.empty()) add_annotations(plan, context.scope.wanted_metadata);
  apply_rules(Rule::Phase::Logical, plan, {context, of_output});
  auto* search = plan[0].as<node::Search>();
  if (search != nullptr && search->needs_index) {
    const bool has_search = prepare_required_search(plan);
    plan[0].as<node::Search>()->needs_index = has_search;
    is_repeated = is_repeated && !(has_search && is_correlated(plan));  // A table would lose the metadata.
  }
  if (is_repeated) separate_correlated_part(plan, of_output);
  plan_sources(plan, context, of_output, is_repeated);
}

}  // namespace

void optimize(Plan& plan, QueryContext& context, const Needs& of_output) {
  optimize_plan(plan, context, of_output, false);
}

void choose_access(Plan& plan, QueryContext& context, const Needs& of_output) {
  if (!plan[0].is<node::Search>()) return;
  if (!plan[0].as<node::Search>()->collection)
    return replace_head(plan, SearchHead(plan).size, PlanNode(node::NoRows()));
  if (plan[0].as<node::Search>()->needs_index) return use_required_index(plan, context, of_output);
  apply_rules(Rule::Phase::Shortcut, plan, {context, of_output});
  if (!plan[0].is<node::Search>()) return;

  const SearchHead head(plan);
  const Needs needs = needs_of(Nodes(plan).subspan(head.size), of_output);
  const RuleContext rules{context, needs};
  std::vector<Plan>& candidates = plan[0].branches;
  add_hinted_candidate(plan, rules);
  apply_rules(Rule::Phase::Candidates, plan, rules);
  for (Plan& candidate : candidates) apply_rules(Rule::Phase::Keys, candidate, rules);
  if (candidates.empty()) candidates.push_back(head.scanning_in_natural_order(needs));
  apply_rules(Rule::Phase::Rivals, plan, rules);
  if (candidates.size() == 1) return replace_head(plan, head.size, std::move(candidates[0]));

  PlanNode trial(
      node::Trial{.reads_all = (needs.reads_all && !head.slice.end) || std::ranges::all_of(candidates, is_blocking)});
  trial.branches = std::move(candidates);
  replace_head(plan, head.size, std::move(trial));
}

}  // namespace sheaf::query
