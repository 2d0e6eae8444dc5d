#pragma once

#include <memory>

#include "query/expr/scope.h"

namespace sheaf::query {

// A compiled aggregation expression. Immutable, and independent of the BSON that it was parsed from.
class Expression {
 public:
  virtual ~Expression() = default;

  // The result may borrow from `root` and from this expression: call owned() to keep it longer than either.
  virtual bson::Value evaluate(bson::DocumentView root, Environment& environment) const = 0;
};

using ExpressionPtr = std::shared_ptr<const Expression>;

// Leaves `scope` as it found it.
ExpressionPtr parse_expression(bson::ValueView specification, Scope& scope);

// Evaluates a command's `let`, and adds its variables to `scope` as constants.
void define_constants(bson::DocumentView let, Scope& scope, Environment& environment);

}  // namespace sheaf::query
