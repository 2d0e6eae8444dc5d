#include "engine/bson/number.h"

#include <cmath>

namespace sheaf::bson {
namespace {

// `overflows` does the integer operation, and `operation` the other two.
template <class Overflows, class Operation>
std::optional<Value> combine(ValueView left, ValueView right, Overflows overflows, Operation operation) {
  const Type type = wider_type(left.type(), right.type());
  if (type == Type::Decimal) return Value(operation(to_decimal(left), to_decimal(right)));
  if (type == Type::Double) return Value(operation(to_double(left), to_double(right)));
  std::int64_t result = 0;
  if (overflows(left.as_integer(), right.as_integer(), &result)) return std::nullopt;
  return type == Type::Int32 ? Value::narrowest(result) : Value(result);
}

}  // namespace

bool is_nan(ValueView value) {
  if (value.type() == Type::Double) return std::isnan(value.as_double());
  return value.type() == Type::Decimal && value.as_decimal().is_nan();
}

double to_double(ValueView number) {
  if (number.is_integer()) return static_cast<double>(number.as_integer());
  return number.type() == Type::Double ? number.as_double() : number.as_decimal().to_double();
}

Decimal to_decimal(ValueView number) {
  if (number.is_integer()) return Decimal::from_integer(number.as_integer());
  return number.type() == Type::Double ? Decimal::from_double(number.as_double()) : number.as_decimal();
}

std::optional<std::int64_t> truncate_to_integer(ValueView value) {
  if (value.is_integer()) return value.as_integer();
  if (value.type() == Type::Decimal) return value.as_decimal().to_integer(Decimal::Rounding::TowardZero);
  if (value.type() == Type::Double && value.as_double() >= -0x1p63 && value.as_double() < 0x1p63) {
    return static_cast<std::int64_t>(value.as_double());
  }
  return std::nullopt;
}

std::optional<std::int64_t> coerce_to_integer(ValueView value) {
  return value.type() == Type::Decimal ? value.as_decimal().to_integer(Decimal::Rounding::TiesToEven)
                                       : truncate_to_integer(value);
}

std::optional<std::int64_t> exact_integer(ValueView value) {
  const std::optional<std::int64_t> whole = truncate_to_integer(value);
  if (!whole || value.is_integer()) return whole;
  const bool exact = value.type() == Type::Double ? static_cast<double>(*whole) == value.as_double()
                                                  : Decimal::from_integer(*whole) == value.as_decimal();
  return exact ? whole : std::nullopt;
}

Type wider_type(Type left, Type right) {
  for (const Type type : {Type::Decimal, Type::Double, Type::Int64}) {
    if (left == type || right == type) return type;
  }
  return Type::Int32;
}

std::optional<Value> add(ValueView left, ValueView right) {
  return combine(
      left, right, [](auto a, auto b, auto* out) { return __builtin_add_overflow(a, b, out); },
      [](auto a, auto b) { return a + b; });
}

std::optional<Value> subtract(ValueView left, ValueView right) {
  return combine(
      left, right, [](auto a, auto b, auto* out) { return __builtin_sub_overflow(a, b, out); },
      [](auto a, auto b) { return a - b; });
}

std::optional<Value> multiply(ValueView left, ValueView right) {
  return combine(
      left, right, [](auto a, auto b, auto* out) { return __builtin_mul_overflow(a, b, out); },
      [](auto a, auto b) { return a * b; });
}

}  // namespace sheaf::bson
