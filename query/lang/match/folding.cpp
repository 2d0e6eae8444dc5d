#include "query/lang/match/folding.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "query/lang/common/stack.h"
#include "query/lang/match/leaf_operators.h"
#include "query/lang/match/parser.h"

namespace sheaf::query {
namespace {

using Kind = Predicate::Kind;

bool has_expression(const Predicate& node) { return node.expression != nullptr; }

class ConstantFolder {
 public:
  ConstantFolder(Variables variables, Environment& environment) : variables_(variables), environment_(environment) {}

  bool has_changed() const { return has_changed_; }

  Predicate fold(const Predicate& node) {
    check_stack_for_parsing();
    if (node.kind == Kind::Expr) return to_predicate(fold(node.expression));
    if (node.kind == Kind::InVariable && variables_ == Variables::Bound) return bind_list(node);
    if (node.kind != Kind::And && node.kind != Kind::Or && node.kind != Kind::Not) return node;
    Predicate junction = make_leaf(node.kind, {});
    for (const Predicate& child : node.children) {
      if (node.kind == Kind::Not) {
        junction.children.push_back(fold(child));
      } else if (!add(node.kind, junction, fold(child))) {
        break;
      }
    }
    return junction;
  }

 private:
  // Returns false once a constant member has decided the junction.
  static bool add(Kind kind, Predicate& junction, Predicate&& member) {
    const bool decides = member.kind == (kind == Kind::And ? Kind::Or : Kind::And) && member.children.empty();
    if (decides) junction = make_leaf(kind, {});
    join(kind, junction, std::move(member));
    return !decides;
  }

  // Folding enters only operators that bind no variable, so every variable that a part reads comes from outside.
  ExpressionPtr fold(const ExpressionPtr& expression) {
    check_stack_for_parsing();
    if (expression->constant() != nullptr || expression->path() != nullptr) return expression;
    const std::string_view name = expression->operator_name();
    if (name == "$and" || name == "$or" || name == "$not" || name == "$in" || name == "$cond" || is_comparison(name)) {
      std::vector<ExpressionPtr> operands;
      for (const ExpressionPtr& operand : expression->operands()) operands.push_back(fold(operand));
      if (name == "$cond" && operands[0]->constant() != nullptr) {
        return operands[operands[0]->constant()->is_truthy() ? 1 : 2];
      }
      ExpressionPtr folded = expression->with_operands(operands);
      const auto is_constant = [](const ExpressionPtr& operand) { return operand->constant() != nullptr; };
      return std::ranges::all_of(operands, is_constant) ? compute(folded) : folded;
    }
    const Dependencies dependencies = expression->dependencies();
    const bool is_known = dependencies.paths.empty() && !dependencies.is_random &&
                          (variables_ == Variables::Bound || !dependencies.reads_variables());
    return is_known ? compute(expression) : expression;
  }

  ExpressionPtr compute(const ExpressionPtr& expression) {
    const std::optional<bson::Value> value = try_to_evaluate(*expression, {}, environment_);
    has_changed_ = has_changed_ || value.has_value();
    return value ? make_constant(*value) : expression;
  }

  Predicate to_predicate(const ExpressionPtr& expression) {
    const bson::Value* constant = expression->constant();
    const std::string_view name = expression->operator_name();
    if (constant == nullptr && name != "$and" && name != "$or") return {.kind = Kind::Expr, .expression = expression};
    has_changed_ = true;
    const Kind kind = (constant != nullptr ? constant->is_truthy() : name == "$and") ? Kind::And : Kind::Or;
    Predicate junction = make_leaf(kind, {});
    for (const ExpressionPtr& operand : expression->operands()) {
      if (!add(kind, junction, to_predicate(operand))) break;
    }
    return junction;
  }

  // Unlike in $in, a regular expression is just a value here.
  Predicate bind_list(const Predicate& leaf) {
    has_changed_ = true;
    const bson::Value list = leaf.expression->evaluate({}, environment_).owned();
    Predicate in = make_leaf(Kind::In, leaf.path);
    for (const bson::ValueView value : list.as_array()) in.values.push_back(list.part(value));
    return normalize_in(std::move(in), environment_.collator);
  }

  Variables variables_;
  Environment& environment_;
  bool has_changed_ = false;
};

}  // namespace

bool fold_conditions(Conditions& conditions, Variables variables, Environment& environment) {
  const auto may_fold = [](const Filter& condition) { return any_node(condition.root(), has_expression); };
  if (std::ranges::none_of(conditions, may_fold)) return false;
  ConstantFolder folder(variables, environment);
  Conditions folded;
  for (const Filter& condition : conditions) {
    add_conditions(may_fold(condition) ? Filter(folder.fold(condition.root())) : condition, folded);
  }
  conditions = std::move(folded);
  return folder.has_changed();
}

std::optional<bson::Value> try_to_evaluate(const Expression& expression, bson::DocumentView document,
                                           Environment& environment) {
  try {
    return expression.evaluate(document, environment);
  } catch (const Error&) {
    environment.interrupt->check();
    return std::nullopt;
  }
}

}  // namespace sheaf::query
