#include "query/lang/expr/operator.h"

#include <algorithm>
#include <unordered_map>

#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "engine/bson/validate.h"
#include "query/lang/common/stack.h"

namespace sheaf::query::expr {
namespace {

// Whether a call can throw. Only the operators that conditions are usually made of are known not to.
bool can_fail(const CallSite& site) {
  const std::string_view name = site.op.name;
  if (name == "$in") return constant_of(site.operands[1]) == nullptr || !site.operands[1]->constant()->is_array();
  return !is_comparison(name) && name != "$and" && name != "$or" && name != "$not" && name != "$ifNull";
}

class CallExpression final : public Expression {
 public:
  explicit CallExpression(CallSite site) : site_(std::move(site)) {}

  Value evaluate(bson::DocumentView root, Environment& environment) const override {
    return site_.op.evaluate(Call(site_, root, environment));
  }

  Dependencies dependencies() const override {
    check_stack_for_parsing();
    Dependencies all{.is_random = site_.op.name == "$rand", .can_fail = can_fail(site_)};
    for (const ExpressionPtr& operand : site_.operands) {
      if (operand) all.add(operand->dependencies(), site_.first_slot);
    }
    return all;
  }

  std::string_view operator_name() const override { return site_.op.name; }
  std::span<const ExpressionPtr> operands() const override { return site_.operands; }

  ExpressionPtr with_operands(std::span<const ExpressionPtr> operands) const override {
    return std::make_shared<CallExpression>(
        CallSite{site_.op, {operands.begin(), operands.end()}, site_.first_slot, site_.prepared});
  }

  Value to_bson() const override {
    check_stack_for_parsing();
    const std::span<const Parameter> parameters = site_.op.syntax.parameters;
    const bool is_document = site_.op.name == document_literal_name;
    Builder argument(is_document || !parameters.empty() ? Type::Document : Type::Array);
    for (std::size_t at = 0; at < site_.operands.size(); ++at) {
      std::string_view name = at < parameters.size() ? parameters[at].name : "";
      if (is_document) name = site_.operands[at++]->constant()->as_string();
      if (site_.operands[at]) argument.add(name, site_.operands[at]->to_bson());
    }
    if (is_document || site_.op.name == array_literal_name) return argument.finish_value();
    return Builder().add(site_.op.name, argument.finish_value()).finish_value();
  }

 private:
  CallSite site_;
};

const OperatorSpec& find_operator(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const OperatorSpec*> all;
    for (const auto table : {logic_operators(), binding_operators(), accumulator_operators(), arithmetic_operators(),
                             math_operators(), string_operators(), regex_operators(), array_operators(),
                             set_operators(), object_operators(), conversion_operators(), date_operators()}) {
      for (const OperatorSpec& op : table) all.emplace(op.name, &op);
    }
    return all;
  }();
  if (const auto found = by_name.find(name); found != by_name.end()) return *found->second;
  if (name == "$function") fail(ErrorCode::NotImplemented, "{} is not supported", name);
  fail(ErrorCode::InvalidPipelineOperator, "there is no expression operator {}", name);
}

// Joins constant operands, in a call that also has others.
Operands group_constants(const OperatorSpec& op, Operands operands, CompileScope& scope) {
  Operands grouped;
  Operands run;
  const auto end_run = [&] {
    if (!run.empty()) grouped.push_back(run.size() == 1 ? run.front() : make_call(op, run, scope));
    run.clear();
  };
  for (ExpressionPtr& operand : operands) {
    const bool is_constant = operand->constant() != nullptr;
    if (!is_constant && op.folding == Folding::Associative) end_run();
    (is_constant ? run : grouped).push_back(std::move(operand));
  }
  end_run();
  return grouped;
}

ExpressionPtr fold(const Expression& expression, CompileScope& scope) {
  Interrupt never;
  Environment environment{.collator = scope.collator.get(), .interrupt = &never};
  const Value value = expression.evaluate({}, environment);
  scope.folding_budget -= std::min(scope.folding_budget, value.bytes().size());
  return make_constant(value);
}

}  // namespace

int Call::compare(ValueView left, ValueView right) const {
  poll(1 + std::min(left.bytes().size(), right.bytes().size()) / bytes_per_step);
  return bson::compare(left, right, collator());
}

void Call::refuse(ErrorCode code, std::string_view expected, ValueView actual) const {
  fail(code, "{} needs {}, not {}", name(), expected, bson::describe(actual));
}

void Call::refuse_type(Type type, ValueView actual, ErrorCode code) const {
  refuse(code, fmt::format("a value of type {}", bson::type_name(type)), actual);
}

std::size_t Call::position_or(std::size_t position, std::size_t fallback) const {
  if (!has(position)) return fallback;
  const Value operand = (*this)[position];
  const std::optional<std::int32_t> number = exact_int32(operand);
  if (!number) refuse(ErrorCode::IndexOfPositionNotInt32, "a 32-bit integer as a position", operand);
  if (*number < 0) refuse(ErrorCode::IndexOfPositionNegative, "a position of at least 0", operand);
  return static_cast<std::size_t>(*number);
}

ExpressionPtr parse_call(std::string_view name, ValueView argument, CompileScope& scope) {
  if (name == "$meta") return parse_meta(argument, scope);
  if (name == "$literal" || name == "$const") return make_constant(Value::borrow(argument));
  const OperatorSpec& op = find_operator(name);
  return make_call(op, (op.parse != nullptr ? op.parse : parse_operands)(op, argument, scope), scope);
}

ExpressionPtr make_call(const OperatorSpec& op, Operands operands, CompileScope& scope) {
  const bool all_constant = are_constant(operands);
  if (!all_constant && op.folding >= Folding::Associative) operands = group_constants(op, std::move(operands), scope);
  std::any prepared = op.prepare != nullptr ? op.prepare(op, operands, scope) : std::any();
  ExpressionPtr call =
      std::make_shared<CallExpression>(CallSite{op, std::move(operands), scope.variables.size(), std::move(prepared)});
  return all_constant && op.folding != Folding::Never && scope.folding_budget > 0 ? fold(*call, scope) : call;
}

Operands parse_operands(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  const Syntax& syntax = op.syntax;
  Operands operands;
  if (!syntax.parameters.empty()) {
    for (const ValueView field : match_parameters(op.name, syntax, argument)) {
      operands.push_back(parse_optional(field, scope));
    }
    return operands;
  }
  operands = parse_list(argument, scope);
  if (operands.size() < syntax.least) {
    fail(syntax.if_malformed, "{} has {} of the {} operands it needs", op.name, operands.size(), syntax.least);
  }
  if (operands.size() > syntax.most) {
    fail(syntax.if_malformed, "{} has {} operands, but takes {}", op.name, operands.size(), syntax.most);
  }
  return operands;
}

Operands parse_list(ValueView list_or_one, CompileScope& scope) {
  if (!list_or_one.is_array()) return {parse_expression(list_or_one, scope)};
  Operands operands;
  for (const ValueView element : list_or_one.as_array()) operands.push_back(parse_expression(element, scope));
  return operands;
}

std::vector<ValueView> match_parameters(std::string_view name, const Syntax& syntax, ValueView argument) {
  if (!argument.is_document()) {
    fail(syntax.if_malformed, "{} needs a document, not {}", name, bson::describe(argument));
  }
  const std::span<const Parameter> parameters = syntax.parameters;
  std::vector<ValueView> fields(parameters.size());
  for (const bson::Field field : argument.as_document()) {
    std::size_t position = 0;
    while (position < parameters.size() && parameters[position].name != field.name) ++position;
    if (position == parameters.size()) fail(syntax.if_unknown, "{} has no parameter '{}'", name, field.name);
    fields[position] = field.value;
  }
  for (std::size_t position = 0; position < parameters.size(); ++position) {
    const Parameter& parameter = parameters[position];
    if (parameter.if_absent != no_error && fields[position].is_missing()) {
      fail(parameter.if_absent, "{} needs the parameter '{}'", name, parameter.name);
    }
  }
  return fields;
}

ExpressionPtr parse_optional(ValueView specification, CompileScope& scope) {
  return specification.is_missing() ? nullptr : parse_expression(specification, scope);
}

bool are_constant(const Operands& operands) {
  return std::all_of(operands.begin(), operands.end(),
                     [](const ExpressionPtr& operand) { return !operand || operand->constant() != nullptr; });
}

std::optional<std::int32_t> exact_int32(ValueView value) {
  const std::optional<std::int64_t> whole = bson::exact_integer(value);
  if (!whole || !std::in_range<std::int32_t>(*whole)) return std::nullopt;
  return static_cast<std::int32_t>(*whole);
}

void check_string_size(std::size_t size) {
  if (size >= bson::max_document_size) {
    fail(ErrorCode::StringTooLong, "a computed string must be shorter than {} bytes", bson::max_document_size);
  }
}

Value string_of(std::string_view text) {
  check_string_size(text.size());
  return Value(text);
}

Value array_of(std::span<const ValueView> elements) {
  Builder array(Type::Array);
  for (const ValueView element : elements) array.push(element);
  return array.finish_value();
}

Value finish_nested(Builder& builder) {
  constexpr int deepest = 2 * bson::max_depth;
  Value value = builder.finish_value();
  if (bson::is_deeper_than(value.as_document(), deepest)) {
    fail(ErrorCode::Overflow, "a computed value is nested more than {} levels deep", deepest);
  }
  return value;
}

}  // namespace sheaf::query::expr
