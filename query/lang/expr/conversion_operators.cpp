#include "engine/bson/number.h"
#include "query/lang/expr/conversion.h"
#include "query/lang/expr/operator.h"

// The operators that ask for a value's type, or change it.
namespace sheaf::query::expr {
namespace {

Value type_of(const Call& call) { return Value(bson::type_name(call[0].type())); }

Value is_number(const Call& call) { return Value(call[0].is_number()); }

template <ConversionTarget target>
Value convert_to(const Call& call) {
  const Value input = call[0];
  return input.is_nullish() ? Value::null() : convert(input, target);
}

Type read_type(const Call& call, ValueView type) {
  if (type.is_string()) {
    if (type.as_string() == "missing") return Type::Missing;
    if (const std::optional<Type> found = bson::type_from_name(type.as_string())) return *found;
    call.refuse(ErrorCode::BadValue, "the name of a type", type);
  }
  if (const std::optional<std::int32_t> number = exact_int32(type)) {
    if (*number == 0) return Type::Missing;
    if (const std::optional<Type> found = bson::type_from_number(*number)) return *found;
  }
  call.refuse(ErrorCode::FailedToParse, "the name or number of a type", type);
}

std::uint8_t read_subtype(const Call& call, ValueView subtype) {
  constexpr int last_standard = 9;
  constexpr int first_user_defined = 128;
  if (subtype.is_nullish()) return 0;
  const std::optional<std::int32_t> number = exact_int32(subtype);
  if (!number || *number < 0 || *number > UINT8_MAX || (*number > last_standard && *number < first_user_defined)) {
    call.refuse(subtype.is_number() ? ErrorCode::ConvertSubtypeInvalid : ErrorCode::ConvertSubtypeNotNumber,
                "a subtype of binary data", subtype);
  }
  return static_cast<std::uint8_t>(*number);
}

// `to` is a type, or {type, subtype}.
std::optional<ConversionTarget> read_target(const Call& call, ValueView to) {
  if (to.is_nullish()) return std::nullopt;
  if (!to.is_document()) return ConversionTarget{read_type(call, to)};
  const Type type = read_type(call, to.as_document()["type"]);
  return ConversionTarget{type,
                          type == Type::Binary ? read_subtype(call, to.as_document()["subtype"]) : std::uint8_t{0}};
}

BinaryFormat read_format(const Call& call, ValueView format) {
  constexpr std::string_view names[] = {"auto", "base64", "base64url", "hex", "utf8", "uuid"};
  call.require(Type::String, format, ErrorCode::ConvertFormatNotString);
  for (std::size_t i = 0; i < std::size(names); ++i) {
    if (names[i] == format.as_string()) return static_cast<BinaryFormat>(i);
  }
  call.refuse(ErrorCode::ConvertUnknownFormat, "one of the formats auto, base64, base64url, hex, utf8 and uuid",
              format);
}

constexpr Parameter convert_parameters[] = {
    {"input", ErrorCode::FailedToParse}, {"to", ErrorCode::FailedToParse}, {"format"}, {"onError"}, {"onNull"}};

Value convert_with_options(const Call& call) {
  enum : std::size_t { Input, To, Format, OnError, OnNull };
  const Value to = call[To];
  const Value input = call[Input];
  const Value format = call.operand_or(Format, {});
  std::optional<ConversionTarget> target = read_target(call, to);
  if (input.is_nullish()) return call.operand_or(OnNull, Value::null());
  if (!target) return Value::null();

  if (!format.is_nullish()) {
    target->format = read_format(call, format);
  } else if ((input.type() == Type::Binary && target->type == Type::String) ||
             (input.is_string() && target->type == Type::Binary)) {
    fail(ErrorCode::ConvertMissingFormat, "$convert needs a format to convert between a string and binary data");
  }
  try {
    return convert(input, *target);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::ConversionFailure || !call.has(OnError)) throw;
  }
  return call[OnError];
}

template <int shift, ErrorCode if_no_timestamp>
Value timestamp_half(const Call& call) {
  const Value timestamp = call.nullish_or(Type::Timestamp, 0, if_no_timestamp);
  if (timestamp.is_nullish()) return Value::null();
  return Value(static_cast<std::int64_t>(timestamp.as_timestamp().bits >> shift & UINT32_MAX));
}

Value hash(const Call& call) { return Value(hashed_index_key(null_if_missing(call[0]))); }

// An array here is the operand, not a list of them.
Operands parse_whole_argument(const OperatorSpec&, ValueView argument, CompileScope& scope) {
  return {parse_expression(argument, scope)};
}

constexpr Syntax one_input = between(1, 1, ErrorCode::ConvertWrongOperandCount);

constexpr OperatorSpec conversion_table[] = {
    {"$type", type_of},
    {"$isNumber", is_number},
    {"$convert", convert_with_options, named(convert_parameters, ErrorCode::FailedToParse, ErrorCode::FailedToParse)},
    {"$toBool", convert_to<ConversionTarget{Type::Bool}>, one_input},
    {"$toInt", convert_to<ConversionTarget{Type::Int32}>, one_input},
    {"$toLong", convert_to<ConversionTarget{Type::Int64}>, one_input},
    {"$toDouble", convert_to<ConversionTarget{Type::Double}>, one_input},
    {"$toDecimal", convert_to<ConversionTarget{Type::Decimal}>, one_input},
    {"$toString", convert_to<ConversionTarget{Type::String}>, one_input},
    {"$toDate", convert_to<ConversionTarget{Type::Date}>, one_input},
    {"$toObjectId", convert_to<ConversionTarget{Type::ObjectId}>, one_input},
    {"$toUUID", convert_to<ConversionTarget{Type::Binary, bson::Binary::uuid_subtype, BinaryFormat::Uuid}>, one_input},
    {"$tsSecond", timestamp_half<32, ErrorCode::TsSecondOperandNotTimestamp>},
    {"$tsIncrement", timestamp_half<0, ErrorCode::TsIncrementOperandNotTimestamp>},
    {.name = "$toHashedIndexKey", .evaluate = hash, .parse = parse_whole_argument},
};

}  // namespace

std::span<const OperatorSpec> conversion_operators() { return conversion_table; }

}  // namespace sheaf::query::expr
