#pragma once

#include "query/plan/plan.h"

namespace sheaf::query {

// How a condition on the output of a node can be tested on its input.
struct Passage {
  Filter condition;
  // If not, the condition passes every row that the original would, and others too. The original must then stay.
  bool is_equivalent = true;
};

// Nothing if it cannot be, or if it could then fail on a row that it would otherwise never see.
std::optional<Passage> pass_before(const PlanNode& node, const Filter& condition, const bson::Collator* collator);

// The same condition on the inner rows of a join that unwinds them. Nothing if it reads anything else.
std::optional<Filter> pass_inside(const node::Join& join, const Filter& condition);

}  // namespace sheaf::query
