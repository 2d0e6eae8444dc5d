#pragma once

#include "query/plan/plan.h"

namespace sheaf::query {

// Adds an Annotate after the search, each sort and each sample, if $meta asks for what only those nodes know. No rule
// moves anything past one.
void add_annotations(Plan& plan, MetadataSet wanted);

}  // namespace sheaf::query
