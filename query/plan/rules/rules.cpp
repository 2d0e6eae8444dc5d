#include "query/plan/rules/rules.h"
#include <algorithm>
#include <array>

namespace sheaf::query {
namespace {

using namespace rules;
using enum Rule::Phase;

constexpr Rule table[] = {
    {"fold_constants", Logical, fold_constants},
    {"absorb_unwinds", Logical, absorb_unwinds},
    {"push_filters", Logical, push_filters},
    {"push_sorts", Logical, push_sorts},
    {"drop_unneeded_fields", Logical, drop_unneeded_fields},  // It goes by where a limit was written, as MongoDB does.
    {"push_limits", Logical, push_limits},
    {"look_up_key", Shortcut, look_up_key},
    {"count_from_tally", Shortcut, count_from_tally},
    {"sample_directly", Shortcut, sample_directly},
    {"use_indexes", Candidates, use_indexes},
    {"skip_other_sources", Candidates, skip_other_sources},
    {"skip_through_index", Candidates, skip_through_index},
    {"scan_covering_index", Candidates, scan_covering_index},
    {"filter_on_keys", Keys, filter_on_keys},
    {"answer_from_keys", Keys, answer_from_keys},
    {"fetch_late", Keys, fetch_late},
    {"race_collection_scan", Rivals, race_collection_scan},
    {"scan_small_collection", Rivals, scan_small_collection},
};
static_assert(std::size(table) <= 40, "the parameter that disables rules has 40 bits");

static_assert(std::ranges::is_sorted(table, {}, &Rule::phase));

// The first row of each phase, and then the end of the table.
constexpr auto phase_starts = [] {
  std::array<std::size_t, static_cast<std::size_t>(Rivals) + 2> starts{};
  for (std::size_t row = 0; row < std::size(table); ++row)
    starts[static_cast<std::size_t>(table[row].phase) + 1] = row + 1;
  return starts;
}();

}  // namespace

std::span<const Rule> all_rules() { return table; }

void apply_rules(Rule::Phase phase, Plan& plan, const RuleContext& context) {
  const auto number = static_cast<std::size_t>(phase);
  for (std::size_t row = phase_starts[number]; row < phase_starts[number + 1]; ++row) {
    if ((context.query.settings.disabled_rules & bit_for(row)) != 0) continue;
    if (!table[row].apply(plan, context)) continue;
    context.query.applied_rules |= bit_for(row);
    if (phase == Shortcut) return;
  }
}

}  // namespace sheaf::query
