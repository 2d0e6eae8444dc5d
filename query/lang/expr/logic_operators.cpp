#include <algorithm>
#include <functional>

#include "engine/bson/order.h"
#include "query/lang/expr/operator.h"

// Comparisons, boolean logic and conditionals.
namespace sheaf::query::expr {
namespace {

int compare_operands(const Call& call) {
  const Value left = call[0];
  return bson::compare(left, call[1], call.collator());
}

template <class Relation>
Value holds(const Call& call) {
  return Value(Relation()(compare_operands(call), 0));
}

Value three_way(const Call& call) {
  const int order = compare_operands(call);
  return Value(std::int32_t{(order > 0) - (order < 0)});
}

Value negate(const Call& call) { return Value(!call[0].is_truthy()); }

// One false operand decides $and, and one true operand decides $or.
template <bool decisive>
Value connect(const Call& call) {
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call[i].is_truthy() == decisive) return Value(decisive);
  }
  return Value(!decisive);
}

// A constant that decides hides the errors of the other operands, even of those before it.
template <bool decisive>
Operands parse_connective(const OperatorSpec&, ValueView argument, CompileScope& scope) {
  Operands operands = parse_list(argument, scope);
  for (const ExpressionPtr& operand : operands) {
    if (operand->constant() != nullptr && operand->constant()->is_truthy() == decisive) return {operand};
  }
  return operands;
}

Value if_null(const Call& call) {
  for (std::size_t i = 0;; ++i) {
    Value value = call[i];
    if (!value.is_nullish() || i + 1 == call.size()) return value;
  }
}

// The operands after a constant that is not null can never run.
Operands parse_if_null(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  Operands operands = parse_operands(op, argument, scope);
  const auto last = std::ranges::find_if(operands, [](const ExpressionPtr& operand) {
    return operand->constant() != nullptr && !operand->constant()->is_nullish();
  });
  if (last != operands.end()) operands.erase(last + 1, operands.end());
  return operands;
}

Value cond(const Call& call) { return call[call[0].is_truthy() ? 1 : 2]; }

Operands parse_cond(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {
      {"if", ErrorCode::CondMissingIf}, {"then", ErrorCode::CondMissingThen}, {"else", ErrorCode::CondMissingElse}};
  Operands operands = parse_operands(
      {op.name, cond,
       argument.is_document() ? named(parameters, no_error, ErrorCode::CondUnknownParameter) : exactly(3)},
      argument, scope);
  if (const Value* known = operands[0]->constant()) operands[known->is_truthy() ? 2 : 1] = make_constant({});
  return operands;
}

// The operands are cases and results in turn, and then the default if there is one.
Value choose_branch(const Call& call) {
  std::size_t i = 0;
  for (; i + 1 < call.size(); i += 2) {
    if (call[i].is_truthy()) return call[i + 1];
  }
  if (!call.has(i)) fail(ErrorCode::SwitchNoMatchingBranch, "no case of a $switch is true, and it has no default");
  return call[i];
}

// Checks an expression that can never run. It is not folded, so that only its syntax can fail.
void parse_unreachable(ValueView specification, CompileScope& scope) {
  const std::size_t budget = std::exchange(scope.folding_budget, 0);
  parse_optional(specification, scope);
  scope.folding_budget = budget;
}

Operands parse_switch(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"branches", ErrorCode::SwitchMissingBranches}, {"default"}};
  static constexpr Parameter branch_parameters[] = {{"case", ErrorCode::SwitchBranchMissingCase},
                                                    {"then", ErrorCode::SwitchBranchMissingThen}};
  const std::vector<ValueView> fields = match_parameters(
      op.name, named(parameters, ErrorCode::SwitchArgumentNotDocument, ErrorCode::SwitchUnknownParameter), argument);
  if (!fields[0].is_array()) fail(ErrorCode::SwitchBranchesNotArray, "the branches of $switch must be an array");
  if (fields[0].as_array().empty()) fail(ErrorCode::SwitchMissingBranches, "$switch needs at least one branch");

  Operands operands;
  bool decided = false;
  const auto parse_if = [&](bool reachable, ValueView specification) {
    if (!reachable) return parse_unreachable(specification, scope);
    operands.push_back(parse_optional(specification, scope));
  };
  for (const ValueView element : fields[0].as_array()) {
    const auto branch = match_parameters(
        "a branch of $switch",
        named(branch_parameters, ErrorCode::SwitchBranchNotDocument, ErrorCode::SwitchBranchUnknownParameter), element);
    parse_if(!decided, branch[0]);
    const Value* known = decided ? nullptr : operands.back()->constant();
    const bool always = known != nullptr && known->is_truthy();
    const bool reachable = !decided && (known == nullptr || always);
    if (known != nullptr) operands.pop_back();
    parse_if(reachable, branch[1]);
    decided = decided || always;
  }
  parse_if(!decided, fields[1]);
  return operands;
}

constexpr OperatorSpec logic_table[] = {
    {"$eq", holds<std::equal_to<>>, exactly(2)},
    {"$ne", holds<std::not_equal_to<>>, exactly(2)},
    {"$gt", holds<std::greater<>>, exactly(2)},
    {"$gte", holds<std::greater_equal<>>, exactly(2)},
    {"$lt", holds<std::less<>>, exactly(2)},
    {"$lte", holds<std::less_equal<>>, exactly(2)},
    {"$cmp", three_way, exactly(2)},
    {"$not", negate},
    {.name = "$and", .evaluate = connect<false>, .parse = parse_connective<false>},
    {.name = "$or", .evaluate = connect<true>, .parse = parse_connective<true>},
    {.name = "$ifNull",
     .evaluate = if_null,
     .syntax = between(2, SIZE_MAX, ErrorCode::IfNullTooFewOperands),
     .parse = parse_if_null},
    {.name = "$cond", .evaluate = cond, .parse = parse_cond},
    {.name = "$switch", .evaluate = choose_branch, .parse = parse_switch},
};

}  // namespace

std::span<const OperatorSpec> logic_operators() { return logic_table; }

}  // namespace sheaf::query::expr
