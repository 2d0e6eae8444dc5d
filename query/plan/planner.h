#pragma once

#include "query/plan/plan.h"
#include "query/plan/query_context.h"

namespace sheaf::query {

// Rewrites a plan that lowering has written into one that operators can run, and that gives the same rows.
void optimize(Plan& plan, QueryContext& context, const Needs& of_output = {});

// The last step of that: decides how the Search at the start of the plan is done. A join takes this step for each row.
void choose_access(Plan& plan, QueryContext& context, const Needs& of_output);

}  // namespace sheaf::query
