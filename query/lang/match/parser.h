#pragma once

#include <span>
#include <string_view>

#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

// Turns the query language into trees of the form that predicate.h describes.
namespace sheaf::query {

Predicate parse_predicate(bson::DocumentView filter, CompileScope& scope);

// Drops the alternatives that cannot hold, such as {$in: []}, and makes an empty Or of whatever requires one.
// Results show this: an upsert copies no equality from a filter that became empty, and does from a lone alternative.
void prune_impossible(Predicate& node);

// Parses what a filter says about one path: a value, a regular expression or a document of operators.
Predicate parse_condition(std::string_view path, bson::ValueView condition, CompileScope& scope);

// Whether a condition is a document of operators, and not one to compare with. A DBRef is the latter.
bool is_operator_document(bson::ValueView condition);

// Whether this operator tests the value at a path, as $gt does. The logical ones do not, $not included.
bool is_path_operator(std::string_view name);

// Adds `next` to `junction`, an And or Or that is being built. It starts empty, and a lone member stands for itself.
void join(Predicate::Kind kind, Predicate& junction, Predicate&& next);

// The conditions that must all hold for `root` to hold.
std::span<const Predicate> conjuncts(const Predicate& root);

bool any_node(const Predicate& root, bool (*is_sought)(const Predicate&));

}  // namespace sheaf::query
