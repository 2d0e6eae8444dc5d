#pragma once

#include "query/plan/rules/rules.h"

// $text and $near leave the planner no choice. The first needs the text index for its scores, and the second a
// geospatial index for its order.
namespace sheaf::query {

// Gathers the Match nodes after a Search that needs an index. The conditions that read the variables of a join go into
// a second one, which runs for each outer row. Returns false if no $text or $near is left among them.
bool prepare_required_search(Plan& plan);

// Replaces the Search of such a plan and the nodes that it absorbs. Throws if no index serves.
void use_required_index(Plan& plan, QueryContext& context, const Needs& of_output);

}  // namespace sheaf::query
