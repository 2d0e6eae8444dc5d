#include "query/lang/expr/operator.h"

// The operators that bind variables: $let, and the loops over an array.
namespace sheaf::query::expr {
namespace {

constexpr std::size_t max_variables_memory = 4 * max_value_memory;

// Takes back, at the end of a block, the variables that were added in it.
class InnerScope {
 public:
  explicit InnerScope(CompileScope& scope) : scope_(scope), first_slot_(scope.variables.size()) {}
  InnerScope(const InnerScope&) = delete;
  ~InnerScope() { scope_.variables.resize(first_slot_); }

  std::size_t first_slot() const { return first_slot_; }

 private:
  CompileScope& scope_;
  std::size_t first_slot_;
};

ExpressionPtr parse_body(ValueView body, std::initializer_list<std::string_view> variables, CompileScope& scope) {
  const InnerScope inner(scope);
  for (const std::string_view name : variables) scope.declare(name);
  return parse_expression(body, scope);
}

std::string_view element_name(ValueView as) {
  if (as.is_missing()) return "this";
  return as.is_string() ? as.as_string() : "";
}

// The operands are the variables' values, and then the body.
Value let(const Call& call) {
  const std::size_t body = call.size() - 1;
  std::size_t held = 0;
  for (std::size_t i = 0; i < body; ++i) {
    Value value = call[i];
    held += value.bytes().size();
    if (held > max_variables_memory) {
      fail(ErrorCode::ExceededMemoryLimit, "the variables of $let take more than {} bytes", max_variables_memory);
    }
    call.bind(i, std::move(value));
  }
  return call[body];
}

Operands parse_let(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"vars", ErrorCode::LetMissingVars}, {"in", ErrorCode::LetMissingIn}};
  const std::vector<ValueView> fields = match_parameters(
      op.name, named(parameters, ErrorCode::LetArgumentNotDocument, ErrorCode::LetUnknownParameter), argument);
  if (!fields[0].is_container()) fail(ErrorCode::ExpectedDocument, "the vars of $let must be a document");

  // Each slot is taken at once but named only at the end: the values can neither see nor overwrite one another.
  const InnerScope inner(scope);
  Operands operands;
  for (const auto [name, value] : fields[0].as_document()) {
    check_variable_name(name);
    operands.push_back(parse_expression(value, scope));
    scope.variables.emplace_back();
  }
  std::size_t slot = inner.first_slot();
  for (const bson::Field variable : fields[0].as_document()) scope.variables[slot++].name = variable.name;
  operands.push_back(parse_expression(fields[1], scope));
  return operands;
}

Value map(const Call& call) {
  const Value input = call.nullish_or(Type::Array, 0, ErrorCode::MapInputNotArray);
  if (input.is_nullish()) return Value::null();
  Builder results(Type::Array);
  const ArrayOffsets::Loop loop(call.array_offsets());
  for (const ValueView element : input.as_array()) {
    call.bind(0, input.part(element));
    results.push(null_if_missing(call[1]));
  }
  return finish_nested(results);
}

Operands parse_map(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {
      {"input", ErrorCode::MapMissingInput}, {"as"}, {"in", ErrorCode::MapMissingIn}};
  const std::vector<ValueView> fields = match_parameters(
      op.name, named(parameters, ErrorCode::MapArgumentNotDocument, ErrorCode::MapUnknownParameter), argument);
  return {parse_expression(fields[0], scope), parse_body(fields[2], {element_name(fields[1])}, scope)};
}

Value filter(const Call& call) {
  Value input = call.nullish_or(Type::Array, 0, ErrorCode::FilterInputNotArray);
  if (input.is_nullish()) return Value::null();
  if (input.as_array().empty()) return input;

  std::int32_t room = INT32_MAX;
  if (const Value limit = call.operand_or(2, {}); !limit.is_nullish()) {
    if (!exact_int32(limit)) call.refuse(ErrorCode::FilterLimitNotInt32, "a 32-bit integer as its limit", limit);
    room = *exact_int32(limit);
    if (room <= 0) call.refuse(ErrorCode::FilterLimitNotPositive, "a positive limit", limit);
  }
  Builder kept(Type::Array);
  const ArrayOffsets::Loop loop(call.array_offsets());
  for (const ValueView element : input.as_array()) {
    call.bind(0, input.part(element));
    if (!call[1].is_truthy()) continue;
    kept.push(element);
    if (--room == 0) break;
  }
  return kept.finish_value();
}

Operands parse_filter(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {
      {"input", ErrorCode::FilterMissingInput}, {"as"}, {"cond", ErrorCode::FilterMissingCond}, {"limit"}};
  const std::vector<ValueView> fields = match_parameters(
      op.name, named(parameters, ErrorCode::FilterArgumentNotDocument, ErrorCode::FilterUnknownParameter), argument);
  return {parse_expression(fields[0], scope), parse_body(fields[2], {element_name(fields[1])}, scope),
          parse_optional(fields[3], scope)};
}

Value reduce(const Call& call) {
  const Value input = call.nullish_or(Type::Array, 0, ErrorCode::ReduceInputNotArray);
  if (input.is_nullish()) return Value::null();
  Value value = call[1];
  const ArrayOffsets::Loop loop(call.array_offsets());
  for (const ValueView element : input.as_array()) {
    call.bind(0, input.part(element));
    call.bind(1, std::move(value));
    value = call[2];
  }
  return value;
}

Operands parse_reduce(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"input", ErrorCode::ReduceMissingInput},
                                             {"initialValue", ErrorCode::ReduceMissingInitialValue},
                                             {"in", ErrorCode::ReduceMissingIn}};
  const std::vector<ValueView> fields = match_parameters(
      op.name, named(parameters, ErrorCode::ReduceArgumentNotDocument, ErrorCode::ReduceUnknownParameter), argument);
  return {parse_expression(fields[0], scope), parse_expression(fields[1], scope),
          parse_body(fields[2], {"this", "value"}, scope)};
}

constexpr OperatorSpec binding_table[] = {
    {.name = "$let", .evaluate = let, .parse = parse_let},
    {.name = "$map", .evaluate = map, .folding = Folding::Never, .parse = parse_map},
    {.name = "$filter", .evaluate = filter, .folding = Folding::Never, .parse = parse_filter},
    {.name = "$reduce", .evaluate = reduce, .folding = Folding::Never, .parse = parse_reduce},
};

}  // namespace

std::span<const OperatorSpec> binding_operators() { return binding_table; }

}  // namespace sheaf::query::expr
