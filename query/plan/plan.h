#pragma once

#include <variant>

#include "query/plan/scan_nodes.h"
#include "query/plan/stage_nodes.h"

namespace sheaf::query {

struct PlanNode;

// How a query is answered: a tree of plain data. Commands lower to it, rules rewrite it, operators run it, and explain
// prints it.
//
// Each node reads the rows of the one before it, and the first is a source. That spine is a list, so that nothing
// recurses along a pipeline of a thousand stages. The tree forks only at a node's branches.
using Plan = std::vector<PlanNode>;

struct PlanNode {
  using Action =
      std::variant<node::Search, node::NoRows, node::CollectionScan, node::TailScan, node::RandomScan, node::KeyLookup,
                   node::IndexScan, node::NearestScan, node::IndexUnion, node::Fetch, node::Trial, node::Input,
                   node::Probe, node::Documents, node::Values, node::CollectionStatistics, node::Match, node::Project,
                   node::Present, node::Annotate, node::PackBuckets, node::AddImages, node::Redact, node::Unwind,
                   node::Sort, node::Skip, node::Limit, node::Sample, node::Count, node::TallyCount, node::Group,
                   node::BucketAuto, node::Window, node::Densify, node::Join, node::UnionWith, node::Facet, node::Out,
                   node::MergeInto>;

  template <class Node>
    requires(!std::is_same_v<Node, PlanNode>)
  explicit PlanNode(Node node, bson::Document specification = {})
      : action(std::in_place_type<Node>, std::move(node)), specification(std::move(specification)) {}

  // These are out of line, since compiling them for so large a variant is slow.
  PlanNode(const PlanNode& other);
  PlanNode(PlanNode&& other) noexcept;
  PlanNode& operator=(const PlanNode& other);
  PlanNode& operator=(PlanNode&& other) noexcept;
  ~PlanNode();

  // Null if the node is of another kind.
  template <class Node>
  Node* as() {
    return std::get_if<Node>(&action);
  }
  template <class Node>
  const Node* as() const {
    return std::get_if<Node>(&action);
  }
  template <class... Nodes>
  bool is() const {
    return (std::holds_alternative<Nodes>(action) || ...);
  }

  Action action;
  std::vector<Plan> branches;
  bson::Document specification;  // The stage as it was written, such as {$limit: 5}. Empty if it is none.
};

// The iterator for a position.
inline Plan::iterator node_at(Plan& plan, std::size_t position) {
  return plan.begin() + static_cast<std::ptrdiff_t>(position);
}

// Puts `nodes` in place of the first `count` nodes.
void replace_head(Plan& plan, std::size_t count, Plan nodes);
void replace_head(Plan& plan, std::size_t count, PlanNode node);

// Moves a node to an earlier position.
void move_node(Plan& plan, std::size_t from, std::size_t to);

}  // namespace sheaf::query
