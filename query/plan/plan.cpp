#include "query/plan/plan.h"

#include <algorithm>

namespace sheaf::query {

PlanNode::PlanNode(const PlanNode& other) = default;
PlanNode::PlanNode(PlanNode&& other) noexcept = default;
PlanNode& PlanNode::operator=(const PlanNode& other) = default;
PlanNode& PlanNode::operator=(PlanNode&& other) noexcept = default;
PlanNode::~PlanNode() = default;

void replace_head(Plan& plan, std::size_t count, Plan nodes) {
  nodes.insert(nodes.end(), std::move_iterator(node_at(plan, count)), std::move_iterator(plan.end()));
  plan = std::move(nodes);
}

void replace_head(Plan& plan, std::size_t count, PlanNode node) {
  plan[0] = std::move(node);
  plan.erase(node_at(plan, 1), node_at(plan, count));
}

void move_node(Plan& plan, std::size_t from, std::size_t to) {
  std::rotate(node_at(plan, to), node_at(plan, from), node_at(plan, from + 1));
}

}  // namespace sheaf::query
