#pragma once

#include "query/plan/plan.h"

namespace sheaf::query {

class Execution;

// Counts the scans and the indexes of a plan that is about to run, for $collStats, $indexStats and the profiler. It
// leaves out those of a Trial or a Probe, whose operator calls it once it has chosen. An explained plan is not counted.
void count_accesses(const Plan& plan, Execution& execution);

}  // namespace sheaf::query
