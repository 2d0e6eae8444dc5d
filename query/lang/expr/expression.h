#pragma once

#include <memory>

#include "query/lang/expr/scope.h"

namespace sheaf::query {

// A compiled aggregation expression. Immutable, and independent of the BSON that it was parsed from.
class Expression {
 public:
  virtual ~Expression() = default;

  // The result may borrow from `root` and from this expression: call owned() to keep it longer than either.
  virtual bson::Value evaluate(bson::DocumentView root, Environment& environment) const = 0;

  // The value, if compiling found it to be the same for every document. Otherwise null.
  virtual const bson::Value* constant() const { return nullptr; }
};

using ExpressionPtr = std::shared_ptr<const Expression>;

// Leaves the variables of `scope` as it found them. Constant parts are computed now, so their errors are thrown now.
ExpressionPtr parse_expression(bson::ValueView specification, Scope& scope);

ExpressionPtr make_constant(const bson::Value& value);

// Evaluates a command's `let`, and adds its variables to `scope` as constants.
void define_constants(bson::DocumentView let, Scope& scope, Environment& environment);

}  // namespace sheaf::query
