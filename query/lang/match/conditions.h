#pragma once

#include "query/lang/expr/expression.h"
#include "query/lang/match/filter.h"

namespace sheaf::query {

// A filter taken apart: tests that a document must all pass, in this order. None is an And. The planner moves, folds
// and drops them one by one.
using Conditions = std::vector<Filter>;

void add_conditions(const Filter& filter, Conditions& conditions);
Conditions conditions_of(const Filter& filter);

bool matches_all(const Conditions& conditions, bson::DocumentView document, Environment& environment);

// Both give a tested path as it was written, so a number in it may be a position in an array.
Dependencies dependencies_of(const Predicate& predicate);
Dependencies dependencies_of(const Conditions& conditions);

// Rewrites a condition for a document whose fields have other paths. The condition must not read the whole document.
Filter with_paths(const Filter& condition, const PathMapping& new_path);

// Whether the predicate passes only where its paths lead to certain scalars other than null. Such a test is not passed
// by a missing field, nor by an array or a document as a whole.
bool seeks_scalars(const Predicate& predicate);

// Whether the predicate gives one verdict on values that fall into one group: those that compare as equal, or are null
// and missing.
bool treats_equal_values_alike(const Predicate& predicate, const bson::Collator* collator);

// The conditions in the query language, as explain shows them.
bson::Document to_bson(const Conditions& conditions);

}  // namespace sheaf::query
