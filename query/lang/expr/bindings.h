#pragma once

#include <vector>

#include "query/lang/expr/expression.h"

namespace sheaf::query {

// The `let` of a stage: variables that take their values from each input.
class Bindings {
 public:
  Bindings() = default;

  // Declares the variables in `scope`. No definition can refer to another.
  Bindings(bson::DocumentView let, CompileScope& scope) : first_slot_(scope.variables.size()) {
    // The slots are taken first, so that the variables within one definition cannot overwrite an earlier result.
    scope.variables.resize(first_slot_ + let.size());
    for (const bson::Field definition : let) values_.push_back(parse_expression(definition.value, scope));
    scope.variables.resize(first_slot_);
    for (const bson::Field definition : let) scope.declare(definition.name);
  }

  // Evaluates the variables for one input. Their values may borrow from `document`.
  void bind(bson::DocumentView document, Environment& environment) const {
    for (std::size_t at = 0; at < values_.size(); ++at) {
      environment.bind(first_slot_ + at, values_[at]->evaluate(document, environment));
    }
  }

  // Returns what a stage depends on, given the dependencies of `body`, the part of it that sees these variables.
  Dependencies dependencies_with(Dependencies body) const {
    Dependencies all;
    body.paths.clear();  // The body's paths refer to other documents.
    all.add(body, first_slot_);
    for (const ExpressionPtr& value : values_) all.add(value->dependencies());
    return all;
  }

 private:
  std::size_t first_slot_ = 0;
  std::vector<ExpressionPtr> values_;
};

}  // namespace sheaf::query
