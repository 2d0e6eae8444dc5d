#pragma once

#include <memory>

#include <functional>
#include <span>
#include "query/lang/expr/scope.h"

#include "query/lang/expr/dependencies.h"

namespace sheaf::query {

class Expression;
using ExpressionPtr = std::shared_ptr<const Expression>;

// A compiled aggregation expression. Immutable, and independent of the BSON that it was parsed from.
class Expression {
 public:
  virtual ~Expression() = default;

  // The result may borrow from `root` and from this expression: call owned() to keep it longer than either.
  virtual bson::Value evaluate(bson::DocumentView root, Environment& environment) const = 0;

  // Returns the value if compiling found it to be the same for every document, and otherwise null.
  virtual const bson::Value* constant() const { return nullptr; }

  virtual Dependencies dependencies() const = 0;

  // Returns the dotted path if the expression is just a field of the document, and otherwise null. The path of $$ROOT
  // is empty.
  virtual const std::string* path() const { return nullptr; }

  // The next three functions take apart a call of an operator. Any other expression has no name and no operands.
  virtual std::string_view operator_name() const { return {}; }
  virtual std::span<const ExpressionPtr> operands() const { return {}; }  // An optional operand may be null.
  virtual ExpressionPtr with_operands(std::span<const ExpressionPtr> /*operands*/) const { return nullptr; }

  // The expression as explain shows it, which is close to how it was written.
  virtual bson::Value to_bson() const { return bson::Value("$$?"); }
};

// Compiles an expression, and leaves the variables of `scope` as it found them. Constant parts are computed now, so
// their errors are thrown now.
ExpressionPtr parse_expression(bson::ValueView specification, CompileScope& scope);

ExpressionPtr make_constant(const bson::Value& value);
ExpressionPtr make_variable(std::string_view name, std::size_t slot);

// with_paths() rewrites an expression for a document whose fields have other paths, which a PathMapping gives.
using PathMapping = std::function<std::string(std::string_view path)>;
ExpressionPtr with_paths(const ExpressionPtr& expression, const PathMapping& new_path);

// Whether the operator is $eq, $ne, $gt, $gte, $lt or $lte.
bool is_comparison(std::string_view operator_name);

// Evaluates a command's `let`, and adds its variables to `scope` as constants.
void define_constants(bson::DocumentView let, CompileScope& scope, Environment& environment);

}  // namespace sheaf::query
