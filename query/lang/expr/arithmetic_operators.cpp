#include <cmath>
#include <functional>

#include "engine/bson/decimal_library.h"
#include "engine/bson/number.h"
#include "query/lang/expr/operator.h"

// Arithmetic that keeps the type of its operands where it can, rounding, and the bitwise operators.
namespace sheaf::query::expr {
namespace {

using bson::Decimal;
using bson::to_decimal;
using bson::to_double;
using Rounding = Decimal::Rounding;

// The result is an int32 only if all operands were, and the number fits.
Value integer_of(Type widest, std::int64_t number) {
  return widest == Type::Int32 ? Value::narrowest(number) : Value(number);
}

std::int64_t round_to_milliseconds(ValueView number) {
  const std::optional<std::int64_t> whole =
      number.type() == Type::Decimal  ? number.as_decimal().to_integer(Rounding::TiesToEven)
      : number.type() == Type::Double ? bson::truncate_to_integer(Value(std::round(number.as_double())))
                                      : number.as_integer();
  if (!whole) fail(ErrorCode::Overflow, "a number is too large to add to a date");
  return *whole;
}

Value move_date(ValueView date, ValueView milliseconds) {
  bson::Date moved{};
  if (__builtin_add_overflow(date.as_date().milliseconds, round_to_milliseconds(milliseconds), &moved.milliseconds)) {
    fail(ErrorCode::Overflow, "date arithmetic went past the range of dates");
  }
  return Value(moved);
}

Value add_pair(const Call& call, ValueView total, ValueView operand) {
  if (operand.type() == Type::Date) {
    if (total.type() == Type::Date) fail(ErrorCode::AddSeveralDates, "$add takes at most one date");
    return move_date(operand, total);
  }
  if (!operand.is_number()) call.refuse(ErrorCode::TypeMismatch, "numbers or a date", operand);
  if (total.type() == Type::Date) return move_date(total, operand);
  std::optional<Value> sum = bson::add(total, operand);
  return sum ? std::move(*sum) : Value(to_double(total) + to_double(operand));
}

Value add(const Call& call) {
  std::int64_t integers = 0;
  Type widest = Type::Int32;
  Value total;  // Takes over from `integers` at the first other operand, or when they overflow.
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value operand = call[i];
    if (operand.is_nullish()) return Value::null();
    std::int64_t sum = 0;
    if (!total.is_missing()) {
      total = add_pair(call, total, operand);
    } else if (operand.is_integer() && !__builtin_add_overflow(integers, operand.as_integer(), &sum)) {
      integers = sum;
      if (operand.type() == Type::Int64) widest = Type::Int64;
    } else {
      total = add_pair(call, Value(integers), operand);
    }
  }
  return total.is_missing() ? integer_of(widest, integers) : total;
}

Value subtract(const Call& call) {
  const Value left = call[0];
  const Value right = call[1];
  if (left.is_number() && right.is_number()) {
    std::optional<Value> difference = bson::subtract(left, right);
    return difference ? std::move(*difference) : Value(to_double(left) - to_double(right));
  }
  if (left.is_nullish() || right.is_nullish()) return Value::null();
  if (left.type() != Type::Date || (!right.is_number() && right.type() != Type::Date)) {
    call.refuse(ErrorCode::TypeMismatch, "two numbers, or a date and then a date or a number",
                left.is_number() || left.type() == Type::Date ? right : left);
  }
  std::int64_t difference = 0;
  const std::int64_t amount = right.is_number() ? round_to_milliseconds(right) : right.as_date().milliseconds;
  if (__builtin_sub_overflow(left.as_date().milliseconds, amount, &difference) && right.is_number()) {
    fail(ErrorCode::Overflow, "date arithmetic went past the range of dates");
  }
  return right.is_number() ? Value(bson::Date{difference}) : Value(difference);
}

Value multiply(const Call& call) {
  Type widest = Type::Int32;
  std::int64_t integer = 1;
  double approximate = 1;
  Decimal decimal;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value operand = call[i];
    if (operand.is_nullish()) return Value::null();
    if (!operand.is_number()) call.refuse(ErrorCode::TypeMismatch, "numbers", operand);
    const Type before = std::exchange(widest, bson::wider_type(widest, operand.type()));
    if (widest == Type::Decimal) {
      if (before != Type::Decimal) decimal = to_decimal(before == Type::Double ? Value(approximate) : Value(integer));
      decimal = decimal * to_decimal(operand);
      continue;
    }
    approximate *= to_double(operand);
    if (widest != Type::Double && __builtin_mul_overflow(integer, operand.as_integer(), &integer)) {
      widest = Type::Double;
    }
  }
  if (widest == Type::Decimal) return Value(decimal);
  return widest == Type::Double ? Value(approximate) : integer_of(widest, integer);
}

// Evaluates an operator of two numbers, whose result is null if either operand is.
template <Value (*operation)(ValueView, ValueView, Type widest), ErrorCode if_no_number>
Value on_two_numbers(const Call& call) {
  const Value left = call[0];
  const Value right = call[1];
  if (left.is_nullish() || right.is_nullish()) return Value::null();
  if (!left.is_number() || !right.is_number()) call.refuse(if_no_number, "numbers", left.is_number() ? right : left);
  return operation(left, right, bson::wider_type(left.type(), right.type()));
}

Value divide(ValueView left, ValueView right, Type widest) {
  if (!right.is_truthy()) fail(ErrorCode::BadValue, "$divide cannot divide by zero");
  return widest == Type::Decimal ? Value(to_decimal(left) / to_decimal(right))
                                 : Value(to_double(left) / to_double(right));
}

Value modulo(ValueView left, ValueView right, Type widest) {
  if (!right.is_truthy()) {
    fail(widest == Type::Decimal ? ErrorCode::ModByDecimalZero : ErrorCode::ModByZero, "$mod cannot divide by zero");
  }
  if (widest == Type::Decimal) {
    _IDEC_flags flags = 0;
    return Value(bson::from_library(bid128_fmod(to_library(to_decimal(left)), to_library(to_decimal(right)), &flags)));
  }
  if (widest == Type::Double) return Value(std::fmod(to_double(left), to_double(right)));
  // The least integer % -1 would trap.
  return integer_of(widest, right.as_integer() == -1 ? 0 : left.as_integer() % right.as_integer());
}

// Returns nothing if the power is not an int64.
std::optional<std::int64_t> integer_power(std::int64_t base, std::int64_t exponent) {
  if (base == 1 || base == -1) return exponent % 2 == 0 ? 1 : base;
  if (exponent < 0) return std::nullopt;
  std::int64_t result = 1;
  for (; exponent > 0 && result != 0; --exponent) {
    if (__builtin_mul_overflow(result, base, &result)) return std::nullopt;
  }
  return result;
}

// Pads the coefficient with zeros.
Decimal with_all_digits(Decimal number) {
  constexpr int least_exponent = -6176;
  return number + Decimal::from_parts({false, 0, least_exponent});
}

Decimal decimal_power(Decimal base, Decimal exponent) {
  _IDEC_flags flags = 0;
  const BID_UINT128 y = to_library(exponent);
  const auto finish = [](BID_UINT128 result) { return with_all_digits(bson::from_library(result)); };
  if (base == Decimal::from_integer(10)) return finish(bid128_exp10(y, BID_ROUNDING_TO_NEAREST, &flags));
  if (base == Decimal::from_integer(2)) return finish(bid128_exp2(y, BID_ROUNDING_TO_NEAREST, &flags));
  return finish(bid128_pow(to_library(base), y, BID_ROUNDING_TO_NEAREST, &flags));
}

Value power(ValueView base, ValueView exponent, Type widest) {
  if (!base.is_truthy() && to_double(exponent) < 0) {
    fail(ErrorCode::PowZeroToNegative, "$pow cannot raise zero to a negative power");
  }
  if (widest == Type::Decimal) return Value(decimal_power(to_decimal(base), to_decimal(exponent)));
  if (widest != Type::Double) {
    if (const auto exact = integer_power(base.as_integer(), exponent.as_integer())) return integer_of(widest, *exact);
  }
  return Value(std::pow(to_double(base), to_double(exponent)));
}

template <Value (*operation)(const Value&)>
Value on_number(const Call& call) {
  const Value number = call[0];
  if (number.is_nullish()) return Value::null();
  if (!number.is_number()) call.refuse(ErrorCode::OperandNotNumber, "a number", number);
  return operation(number);
}

Value absolute(const Value& number) {
  if (number.type() == Type::Double) return Value(std::fabs(number.as_double()));
  if (number.type() == Type::Decimal) return number.as_decimal().is_negative() ? Value(-number.as_decimal()) : number;
  if (number.as_integer() == INT64_MIN) {
    fail(ErrorCode::AbsOverflow, "$abs of the least 64-bit integer is out of range");
  }
  return integer_of(number.type(), std::abs(number.as_integer()));
}

template <Rounding rounding>
Value to_whole(const Value& number) {
  if (number.is_integer()) return number;
  if (number.type() == Type::Decimal) return Value(number.as_decimal().quantize(Decimal(), rounding));
  return Value(rounding == Rounding::Up ? std::ceil(number.as_double()) : std::floor(number.as_double()));
}

template <Rounding rounding>
Value round_to_place(const Call& call) {
  Value number = call[0];
  if (number.is_nullish()) return Value::null();
  if (!number.is_number()) call.refuse(ErrorCode::RoundOperandNotNumber, "a number", number);
  const Value place = call.operand_or(1, Value(0));
  if (place.is_nullish()) return Value::null();
  if (!place.is_number()) call.refuse(ErrorCode::ExpectedNumber, "a number as the place", place);
  if (!exact_int32(place)) call.refuse(ErrorCode::RoundPlaceNotInteger, "a whole number as the place", place);
  const std::int32_t digits = *exact_int32(place);
  if (digits < -20 || digits > 100) call.refuse(ErrorCode::RoundPlaceOutOfRange, "a place from -20 to 100", place);
  if (number.is_integer() && digits >= 0) return number;

  const Decimal exact =
      number.type() == Type::Double ? Decimal::from_double_exactly(number.as_double()) : to_decimal(number);
  if (!exact.is_finite()) return number;
  const Decimal rounded = exact.quantize(Decimal::from_parts({false, 1, -digits}), rounding);
  if (rounded.is_nan()) return number.type() == Type::Decimal ? Value(with_all_digits(exact)) : number;
  if (number.type() == Type::Decimal) return Value(rounded);
  if (number.type() == Type::Double) return Value(rounded.to_double());
  const std::optional<std::int64_t> whole = rounded.to_integer(rounding);
  if (!whole) call.refuse(ErrorCode::RoundOverflow, "a number whose result is a 64-bit integer", number);
  return integer_of(number.type(), *whole);
}

template <class Operation, std::int64_t identity>
Value combine_bits(const Call& call) {
  std::int64_t bits = identity;
  Type widest = Type::Int32;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value operand = call[i];
    if (operand.is_nullish()) return Value::null();
    if (!operand.is_integer()) call.refuse(ErrorCode::TypeMismatch, "operands of type int or long", operand);
    bits = Operation()(bits, operand.as_integer());
    widest = bson::wider_type(widest, operand.type());
  }
  return integer_of(widest, bits);
}

Value invert_bits(const Value& number) {
  if (!number.is_integer()) fail(ErrorCode::TypeMismatch, "$bitNot needs an operand of type int or long");
  return integer_of(number.type(), ~number.as_integer());
}

constexpr OperatorSpec arithmetic_table[] = {
    {"$add", add, any_count},
    {"$subtract", subtract, exactly(2)},
    {"$multiply", multiply, any_count},
    {"$divide", on_two_numbers<divide, ErrorCode::TypeMismatch>, exactly(2)},
    {"$mod", on_two_numbers<modulo, ErrorCode::ModOperandNotNumber>, exactly(2)},
    {"$pow", on_two_numbers<power, ErrorCode::PowOperandNotNumber>, exactly(2)},
    {"$abs", on_number<absolute>},
    {"$ceil", on_number<to_whole<Rounding::Up>>},
    {"$floor", on_number<to_whole<Rounding::Down>>},
    {"$round", round_to_place<Rounding::TiesToEven>, between(1, 2)},
    {"$trunc", round_to_place<Rounding::TowardZero>, between(1, 2)},
    {"$bitAnd", combine_bits<std::bit_and<>, -1>, any_count, Folding::Commutative},
    {"$bitOr", combine_bits<std::bit_or<>, 0>, any_count, Folding::Commutative},
    {"$bitXor", combine_bits<std::bit_xor<>, 0>, any_count, Folding::Commutative},
    {"$bitNot", on_number<invert_bits>},
};

}  // namespace

std::span<const OperatorSpec> arithmetic_operators() { return arithmetic_table; }

}  // namespace sheaf::query::expr
