#pragma once

#include <string_view>
#include <vector>

#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

// The operators that test a value and hold no further conditions.
namespace sheaf::query {

// One use of an operator in a filter, with what surrounds it.
struct OperatorUse {
  std::string_view name;
  bson::ValueView argument;
  CompileScope& scope;
  std::string_view path = {};
  bson::DocumentView siblings = {};  // The document that holds the operator.
};

Predicate make_leaf(Predicate::Kind kind, std::string_view path);
Predicate make_comparison(Predicate::Kind kind, std::string_view path, bson::ValueView operand);
Predicate make_regex(std::string_view path, bson::Regex regex);

// Sorts the values of an In and drops repeats. If one alternative is left, the result is that alone.
Predicate normalize_in(Predicate in, const bson::Collator* collator);

Predicate parse_in(const OperatorUse& use);
Predicate parse_regex(const OperatorUse& use);
Predicate parse_type(const OperatorUse& use);
Predicate parse_mod(const OperatorUse& use);
Predicate parse_size(const OperatorUse& use);
Predicate parse_bits(const OperatorUse& use);  // Parses any of the four $bits operators.

// The types that a name or number stands for: one, or four for "number".
std::vector<bson::Type> parse_type_alias(bson::ValueView alias);

}  // namespace sheaf::query
