#pragma once

#include "query/access/index_type.h"
#include "query/plan/node_properties.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {

// A candidate is one way to do a Search and the nodes that it absorbs. One that uses indexes starts as
//
//   IndexScan or IndexUnion, Fetch, Sort unless the index gives the order, any Skip and Limit
//
// and the rules of the phase Keys then move the Fetch back, or drop it.

// The Search at the start of a plan, with the Match, Sort, Skip and Limit nodes that follow it. It refers to the plan.
struct SearchHead {
  explicit SearchHead(const Plan& plan);

  const SortPattern& order() const;  // Empty without a Sort.
  std::vector<const Predicate*> predicates() const;

  // The indexes that are visible, or only the one that is hinted.
  std::vector<const Index*> usable_indexes() const;

  // See AccessPath::in_order_of(). The head has a Sort.
  std::vector<AccessPath> paths_in_order(const AccessPath& path) const;

  // `paths` together find every match. If there are several and `is_sorted`, they are merged.
  Plan scanning_indexes(std::vector<AccessPath> paths, ConditionSet settled, bool is_sorted, const Needs& needs) const;
  Plan scanning_index(AccessPath path, const Needs& needs) const;  // In the order of the Sort, if it can.
  Plan scanning_collection() const;
  Plan scanning_in_natural_order(const Needs& needs) const;  // That is the order of _id in a clustered collection.

  void add_order_and_slice(Plan& candidate, bool is_sorted) const;

  const node::Search& search;
  const Collection& collection() const { return *search.collection; }
  std::span<const Filter> conditions;
  const PlanNode* sort = nullptr;
  Nodes slice_nodes;
  RowSlice slice{{}};
  std::size_t size = 1;  // In nodes.
};

// A hint leaves no choice, so this is no rule. Throws if the hint, `min` or `max` cannot be followed.
void add_hinted_candidate(Plan& plan, const RuleContext& context);

// What the rule use_indexes does, with the hinted index alone if there is one. Returns whether it added any.
bool add_index_candidates(Plan& plan, const RuleContext& context);

// The scans of a candidate's source. None if it scans the collection.
std::vector<node::IndexScan*> index_scans_of(Plan& candidate);
std::vector<const node::IndexScan*> index_scans_of(const Plan& candidate);

// Has each of the scans decode the values at these paths, if all can. Otherwise it changes nothing and returns false.
bool decode_from_keys(std::span<node::IndexScan* const> scans, std::span<const std::string> paths);

// Whether it has to read all its matches before it gives the first.
bool is_blocking(const Plan& candidate);

// Whether an index has a field at or below one of the paths.
bool has_index_on(const Collection& collection, std::span<const std::string> paths);

bool is_large(const Collection& collection, const QueryContext& context);

}  // namespace sheaf::query
