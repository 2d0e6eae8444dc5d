#pragma once

#include "query/lang/match/conditions.h"

namespace sheaf::query {

// Whether the variables that conditions read have their values yet. Those of a join get them from each of its rows.
enum class Variables { Unbound, Bound };

// Computes the parts of each $expr that read no document, and turns its $and and $or into those of the filter, so that
// they can be moved and give index bounds. A part that fails is left as it is, since no document may ever reach it.
// Returns whether anything changed.
bool fold_conditions(Conditions& conditions, Variables variables, Environment& environment);

// Returns the expression's value, or nothing if it fails. A time limit or a kill still throws.
std::optional<bson::Value> try_to_evaluate(const Expression& expression, bson::DocumentView document,
                                           Environment& environment);

}  // namespace sheaf::query
