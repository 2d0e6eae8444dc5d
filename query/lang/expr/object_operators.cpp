#include "query/lang/expr/accumulator_states.h"
#include "query/lang/expr/operator.h"

namespace sheaf::query::expr {
namespace {

bool has_zero_byte(std::string_view name) { return name.find('\0') != std::string_view::npos; }

Value bson_size(const Call& call) {
  const Value document = call.nullish_or(Type::Document, 0, ErrorCode::BsonSizeOperandNotDocument);
  return document.is_nullish() ? Value::null() : Value(static_cast<std::int32_t>(document.bytes().size()));
}

Value to_pairs(const Call& call) {
  const Value document = call.nullish_or(Type::Document, 0, ErrorCode::ObjectToArrayInputNotDocument);
  if (document.is_nullish()) return Value::null();
  Builder pairs(Type::Array);
  for (const auto [name, value] : document.as_document()) pairs.open_document().add("k", name).add("v", value).close();
  return finish_nested(pairs);
}

// Reads a pair, which is [name, value] or {k: name, v: value}.
bson::Field read_pair(const Call& call, ValueView pair) {
  const bool is_array = pair.is_array();
  const bson::DocumentView fields = pair.as_document();
  if (fields.size() != 2) {
    call.refuse(is_array ? ErrorCode::ArrayToObjectPairWrongLength : ErrorCode::ArrayToObjectPairWrongFieldCount,
                "pairs of a name and a value", pair);
  }
  const ValueView name = is_array ? pair.as_array()[0] : fields["k"];
  const ValueView value = is_array ? pair.as_array()[1] : fields["v"];
  if (name.is_missing() || value.is_missing()) {
    call.refuse(ErrorCode::ArrayToObjectPairMissingField, "the fields k and v", pair);
  }
  call.require(Type::String, name,
               is_array ? ErrorCode::ArrayToObjectFirstElementNotString : ErrorCode::ArrayToObjectKeyNotString);
  if (has_zero_byte(name.as_string())) {
    call.refuse(is_array ? ErrorCode::ArrayToObjectFirstElementHasZeroByte : ErrorCode::ArrayToObjectKeyHasZeroByte,
                "a name with no zero byte", name);
  }
  return {name.as_string(), value};
}

Value from_pairs(const Call& call) {
  const Value pairs = call.nullish_or(Type::Array, 0, ErrorCode::ArrayToObjectInputNotArray);
  if (pairs.is_nullish()) return Value::null();
  const ValueView first = pairs.as_array()[0];
  MergedDocument document;
  for (const ValueView pair : pairs.as_array()) {
    call.poll();
    if (!first.is_container()) call.refuse(ErrorCode::ArrayToObjectPairWrongType, "pairs of a name and a value", pair);
    call.require(first.type(), pair,
                 first.is_array() ? ErrorCode::ArrayToObjectPairNotArray : ErrorCode::ArrayToObjectPairNotDocument);
    const auto [name, value] = read_pair(call, pair);
    document.set(name, value);
  }
  return document.result();
}

Value get_field(const Call& call) {
  const Value name = call[0];
  call.require(Type::String, name, ErrorCode::GetFieldNameNotString);
  const Value input = call[1];
  if (input.is_document()) return input.part(input.as_document()[name.as_string()]);
  return input.is_nullish() && !input.is_missing() ? Value::null() : Value();
}

Operands parse_get_field(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"field", ErrorCode::GetFieldMissingField},
                                             {"input", ErrorCode::GetFieldMissingInput}};
  if (argument.is_document() && !argument.as_document().front().name.starts_with('$')) {
    return parse_operands({op.name, get_field, named(parameters, no_error, ErrorCode::GetFieldUnknownParameter)},
                          argument, scope);
  }
  return {parse_expression(argument, scope), parse_expression(Value("$$CURRENT"), scope)};
}

// A missing value removes the field, and $unsetField has no value.
Value set_field(const Call& call) {
  const Value input = call.nullish_or(Type::Document, 1, ErrorCode::SetFieldInputNotDocument);
  if (input.is_nullish()) return Value::null();
  const Value name = call[0];
  Value pending = call.operand_or(2, {});
  Builder document;
  for (const bson::Field field : input.as_document()) {
    field.name == name.as_string() ? document.add(field.name, std::exchange(pending, {})) : document.add(field);
  }
  return finish_nested(document.add(name.as_string(), pending));
}

std::any require_constant_name(const OperatorSpec& op, const Operands& operands, const CompileScope&) {
  const Value* name = operands[0]->constant();
  if (name == nullptr || !name->is_string()) {
    fail(name == nullptr ? ErrorCode::SetFieldNameNotConstant : ErrorCode::SetFieldNameNotString,
         "the field of {} must be a constant string", op.name);
  }
  if (has_zero_byte(name->as_string())) {
    fail(ErrorCode::SetFieldNameHasZeroByte, "a field name cannot hold a zero byte");
  }
  return {};
}

constexpr Parameter set_parameters[] = {{"field", ErrorCode::SetFieldMissingField},
                                        {"input", ErrorCode::SetFieldMissingInput},
                                        {"value", ErrorCode::SetFieldMissingValue}};
constexpr Syntax set_syntax =
    named(set_parameters, ErrorCode::SetFieldArgumentNotDocument, ErrorCode::SetFieldUnknownParameter);
constexpr Syntax unset_syntax = named(std::span(set_parameters).first(2), ErrorCode::SetFieldArgumentNotDocument,
                                      ErrorCode::SetFieldUnknownParameter);

constexpr OperatorSpec object_table[] = {
    {"$bsonSize", bson_size},
    {"$objectToArray", to_pairs},
    {"$arrayToObject", from_pairs},
    {.name = "$getField", .evaluate = get_field, .folding = Folding::Never, .parse = parse_get_field},
    {.name = "$setField",
     .evaluate = set_field,
     .syntax = set_syntax,
     .folding = Folding::Never,
     .prepare = require_constant_name},
    {.name = "$unsetField",
     .evaluate = set_field,
     .syntax = unset_syntax,
     .folding = Folding::Never,
     .prepare = require_constant_name},
};

}  // namespace

std::span<const OperatorSpec> object_operators() { return object_table; }

}  // namespace sheaf::query::expr
