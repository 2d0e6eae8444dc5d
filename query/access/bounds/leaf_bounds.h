#pragma once

#include "query/access/bounds/bounds.h"

// The bounds of single tests. bounds.cpp combines them.
namespace sheaf::query {

// For a test of the field's own values: a comparison, $in, a regular expression, $exists or $type.
std::optional<Bounds> bounds_of_leaf(const Predicate& leaf, const IndexedField& field);

// For an expression that compares the field with a constant, or looks for it in a constant list.
std::optional<Bounds> bounds_of_expression(const Expression& expression, const IndexedField& field);

// The text that every match of a regular expression starts with. It may be shorter than it could be.
std::string literal_prefix(bson::Regex regex);

}  // namespace sheaf::query
