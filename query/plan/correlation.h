#pragma once

#include "query/plan/plan.h"

namespace sheaf::query {

// Whether the plan reads variables that a join binds for each of its rows.
bool is_correlated(const Plan& plan);

// For a plan that is opened for each row of a join. Puts a Probe in place of the nodes that give the same rows every
// time, and of the correlated Match that follows them.
void separate_correlated_part(Plan& plan, const Needs& of_output);

}  // namespace sheaf::query
