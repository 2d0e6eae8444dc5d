#include "query/plan/correlation.h"

#include <algorithm>

#include "query/plan/candidates.h"

namespace sheaf::query {
namespace {

bool add_equality(const ExpressionPtr& inner, const ExpressionPtr& outer, bool is_list, node::Probe& probe) {
  const Dependencies of_outer = outer->dependencies();
  if (varies(inner->dependencies()) || !of_outer.reads_variables() || of_outer.is_random || !of_outer.paths.empty())
    return false;
  // The list comes last, so that the keys of one probe differ only in their ends.
  probe.equalities.insert(is_list ? probe.equalities.end() : probe.equalities.begin(), {inner, outer, is_list});
  return true;
}

void add_equalities(const Expression& test, node::Probe& probe) {
  const std::span<const ExpressionPtr> operands = test.operands();
  if (test.operator_name() == "$and") {
    for (const ExpressionPtr& operand : operands) add_equalities(*operand, probe);
  } else if (test.operator_name() == "$eq") {
    if (!add_equality(operands[0], operands[1], false, probe)) add_equality(operands[1], operands[0], false, probe);
  } else if (test.operator_name() == "$in" && std::ranges::none_of(probe.equalities, &node::Probe::Equality::is_list)) {
    add_equality(operands[0], operands[1], true, probe);
  }
}

// Divides the conditions between the table's source and each probe, and finds what the table can be hashed by.
void divide(const Conditions& conditions, node::Probe& probe, Conditions& for_table, Conditions& for_probe) {
  for (const Filter& condition : conditions) {
    const Predicate& test = condition.root();
    const Dependencies dependencies = dependencies_of(test);
    const bool is_guarded = dependencies.can_fail && !for_probe.empty();
    (varies(dependencies) || is_guarded ? for_probe : for_table).push_back(condition);
    if (!dependencies.reads_variables()) continue;
    probe.correlated_paths.insert(probe.correlated_paths.end(), dependencies.paths.begin(), dependencies.paths.end());
    if (test.kind == Predicate::Kind::InVariable) probe.foreign_field = condition;
    if (test.kind == Predicate::Kind::Expr) add_equalities(*test.expression, probe);
  }
  if (!probe.foreign_field.matches_everything()) probe.equalities.clear();
}

}  // namespace

bool is_correlated(const Plan& plan) {
  return std::ranges::any_of(plan, [](const PlanNode& node) { return dependencies_of(node).reads_variables(); });
}

void separate_correlated_part(Plan& plan, const Needs& of_output) {
  const auto varying = std::ranges::find_if(plan, [](const PlanNode& node) { return varies(dependencies_of(node)); });
  const std::size_t invariant = varying - plan.begin();
  const bool follows_search = invariant == 1 && plan[0].is<node::Search>();
  if (invariant == 0 || (follows_search && varying != plan.end() && varying->is<node::Sample>())) return;

  const node::Match* match = varying != plan.end() ? varying->as<node::Match>() : nullptr;
  const std::size_t absorbed = match == nullptr ? invariant : follows_search ? SearchHead(plan).size : invariant + 1;
  node::Probe probe{.needs = needs_of(Nodes(plan).subspan(absorbed), of_output)};
  std::vector<Plan> branches(3);
  Plan& source = branches[node::Probe::TableSource];
  Plan& after = branches[node::Probe::AfterTable];
  if (match != nullptr && follows_search) branches[node::Probe::ByIndex].assign(plan.begin(), node_at(plan, absorbed));
  source.assign(std::move_iterator(plan.begin()), std::move_iterator(varying));
  after.emplace_back(node::Input());
  if (match != nullptr) {
    node::Match for_table;
    node::Match for_probe;
    divide(match->conditions, probe, for_table.conditions, for_probe.conditions);
    if (!for_table.conditions.empty()) source.emplace_back(std::move(for_table));
    after.emplace_back(std::move(for_probe));
    after.insert(after.end(), varying + 1, node_at(plan, absorbed));
  }
  PlanNode head(std::move(probe));
  head.branches = std::move(branches);
  replace_head(plan, absorbed, std::move(head));
}

}  // namespace sheaf::query
