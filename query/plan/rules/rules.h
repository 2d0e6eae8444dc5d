#pragma once

#include <span>

#include "query/plan/plan.h"
#include "query/plan/query_context.h"

namespace sheaf::query {

struct RuleContext {
  QueryContext& query;
  // In the first two phases, what is needed of the plan's output. Later, what is needed of a candidate's.
  const Needs& needs;
};

// Rewrites the plan, and returns whether it changed anything. A rule never changes the rows that a plan gives, apart
// from an order that the query leaves open. It may remove work, and the errors of that work, but never adds an error.
using RuleFunction = bool(Plan& plan, const RuleContext& context);

struct Rule {
  enum class Phase {
    Logical,     // Rearranges the nodes that lowering wrote.
    Shortcut,    // Replaces the Search outright.
    Candidates,  // Adds branches to the Search: see candidates.h.
    Keys,        // Rewrites one candidate, to do its work on index keys.
    Rivals,      // Sees the candidates when they are complete.
  };

  std::string_view name;
  Phase phase;
  RuleFunction* apply;
};

std::span<const Rule> all_rules();

// Applies those of the phase that are not disabled, once each and in the order of the table.
void apply_rules(Rule::Phase phase, Plan& plan, const RuleContext& context);

// Each is in the file of its name.
namespace rules {
RuleFunction fold_constants, absorb_unwinds, push_filters, push_sorts, drop_unneeded_fields, push_limits;
RuleFunction look_up_key, count_from_tally, sample_directly;
RuleFunction use_indexes, skip_other_sources, skip_through_index, scan_covering_index;
RuleFunction filter_on_keys, answer_from_keys, fetch_late;
RuleFunction race_collection_scan, scan_small_collection;
}  // namespace rules

}  // namespace sheaf::query
