#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "engine/bson/decimal_library.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "query/lang/expr/operator.h"

// Functions of real numbers. Each gives a decimal if an operand is one, and otherwise a double.
namespace sheaf::query::expr {
namespace {

using bson::Decimal;
using bson::to_decimal;
using bson::to_double;

using DecimalFunction = BID_UINT128 (*)(BID_UINT128, _IDEC_round, _IDEC_flags*);

// The numbers that a function takes. NaN is never refused.
struct Domain {
  double least;
  double most;
  bool is_open;
  std::string_view description;
  ErrorCode if_outside;

  void check(const Call& call, ValueView number) const {
    const int margin = is_open ? 1 : 0;
    if (bson::is_nan(number)) return;
    if (bson::compare(number, Value(least)) < margin || bson::compare(Value(most), number) < margin) {
      call.refuse(if_outside, description, number);
    }
  }
};

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Domain all_numbers{-infinity, infinity, false, "a number", no_error};
constexpr Domain finite_numbers{-infinity, infinity, true, "a finite number", ErrorCode::OperandOutsideDomain};
constexpr Domain unit_interval{-1, 1, false, "a number from -1 to 1", ErrorCode::OperandOutsideDomain};
constexpr Domain from_one{1, infinity, false, "a number of at least 1", ErrorCode::OperandOutsideDomain};
constexpr Domain from_zero{0, infinity, false, "a number of at least 0", ErrorCode::SqrtOfNegative};

Decimal apply(DecimalFunction function, Decimal number) {
  _IDEC_flags flags = 0;
  return bson::from_library(function(to_library(number), BID_ROUNDING_TO_NEAREST, &flags));
}

Value number_operand(const Call& call) {
  Value operand = call[0];
  if (!operand.is_nullish() && !operand.is_number()) call.refuse(ErrorCode::OperandNotNumber, "a number", operand);
  return operand;
}

template <double (*of_double)(double), DecimalFunction of_decimal, const Domain& domain = all_numbers>
Value real_function(const Call& call) {
  const Value number = number_operand(call);
  if (number.is_nullish()) return Value::null();
  domain.check(call, number);
  return number.type() == Type::Decimal ? Value(apply(of_decimal, number.as_decimal()))
                                        : Value(of_double(to_double(number)));
}

void check_positive(const Call& call, ValueView number, ErrorCode code) {
  if (!bson::is_nan(number) && bson::compare(number, Value(0)) <= 0) call.refuse(code, "a positive number", number);
}

template <double (*of_double)(double), DecimalFunction of_decimal, ErrorCode if_not_positive>
Value fixed_logarithm(const Call& call) {
  const Value number = number_operand(call);
  if (number.is_nullish()) return Value::null();
  check_positive(call, number, if_not_positive);
  if (number.type() == Type::Decimal && !bson::is_nan(number)) return Value(apply(of_decimal, number.as_decimal()));
  return Value(of_double(to_double(number)));
}

Value logarithm(const Call& call) {
  const Value number = call[0];
  const Value base = call[1];
  if (number.is_nullish() || base.is_nullish()) return Value::null();
  if (!number.is_number()) call.refuse(ErrorCode::LogOperandNotNumber, "a number", number);
  if (!base.is_number()) call.refuse(ErrorCode::LogBaseNotNumber, "a number as the base", base);
  check_positive(call, number, ErrorCode::LogOperandNotPositive);
  check_positive(call, base, ErrorCode::LogBaseInvalid);
  if (bson::equal(base, Value(1))) call.refuse(ErrorCode::LogBaseInvalid, "a base other than 1", base);
  if (bson::wider_type(number.type(), base.type()) != Type::Decimal || bson::is_nan(number) || bson::is_nan(base)) {
    return Value(std::log(to_double(number)) / std::log(to_double(base)));
  }
  if (bson::equal(base, Value(2))) return Value(apply(bid128_log2, to_decimal(number)));
  if (bson::equal(base, Value(10))) return Value(apply(bid128_log10, to_decimal(number)));
  return Value(apply(bid128_log, to_decimal(number)) / apply(bid128_log, to_decimal(base)));
}

Value angle_of_point(const Call& call) {
  const Value y = call[0];
  if (y.is_nullish()) return Value::null();
  if (!y.is_number()) call.refuse(ErrorCode::Atan2FirstNotNumber, "numbers", y);
  const Value x = call[1];
  if (x.is_nullish()) return Value::null();
  if (!x.is_number()) call.refuse(ErrorCode::Atan2SecondNotNumber, "numbers", x);
  if (bson::wider_type(y.type(), x.type()) != Type::Decimal) return Value(std::atan2(to_double(y), to_double(x)));
  _IDEC_flags flags = 0;
  return Value(bson::from_library(
      bid128_atan2(to_library(to_decimal(y)), to_library(to_decimal(x)), BID_ROUNDING_TO_NEAREST, &flags)));
}

enum class AngleUnit : bool { Degrees, Radians };

template <AngleUnit target>
Value convert_angle(const Call& call) {
  static const Decimal pi = *Decimal::parse("3.141592653589793238462643383279503");
  static const Decimal half_turn = Decimal::from_integer(180);
  const Value angle = number_operand(call);
  if (angle.is_nullish()) return Value::null();
  if (angle.type() == Type::Decimal) {
    return Value(angle.as_decimal() * (target == AngleUnit::Radians ? pi / half_turn : half_turn / pi));
  }
  return Value(to_double(angle) * (target == AngleUnit::Radians ? std::numbers::pi / 180 : 180 / std::numbers::pi));
}

Value random_fraction(const Call&) {
  thread_local std::mt19937_64 generator(std::random_device{}());
  return Value(std::uniform_real_distribution<>()(generator));
}

Operands parse_no_operands(const OperatorSpec& op, ValueView argument, CompileScope&) {
  if (!argument.is_container() || !argument.as_document().empty()) {
    fail(argument.is_container() ? ErrorCode::RandArgumentNotEmpty : ErrorCode::ExpectedDocument,
         "{} takes an empty document", op.name);
  }
  return {};
}

constexpr OperatorSpec math_table[] = {
    {"$sqrt", real_function<std::sqrt, bid128_sqrt, from_zero>},
    {"$exp", real_function<std::exp, bid128_exp>},
    {"$ln", fixed_logarithm<std::log, bid128_log, ErrorCode::LnOperandNotPositive>},
    {"$log10", fixed_logarithm<std::log10, bid128_log10, ErrorCode::Log10OperandNotPositive>},
    {"$log", logarithm, exactly(2)},
    {"$sin", real_function<std::sin, bid128_sin, finite_numbers>},
    {"$cos", real_function<std::cos, bid128_cos, finite_numbers>},
    {"$tan", real_function<std::tan, bid128_tan, finite_numbers>},
    {"$asin", real_function<std::asin, bid128_asin, unit_interval>},
    {"$acos", real_function<std::acos, bid128_acos, unit_interval>},
    {"$atan", real_function<std::atan, bid128_atan>},
    {"$atan2", angle_of_point, exactly(2)},
    {"$sinh", real_function<std::sinh, bid128_sinh>},
    {"$cosh", real_function<std::cosh, bid128_cosh>},
    {"$tanh", real_function<std::tanh, bid128_tanh>},
    {"$asinh", real_function<std::asinh, bid128_asinh>},
    {"$acosh", real_function<std::acosh, bid128_acosh, from_one>},
    {"$atanh", real_function<std::atanh, bid128_atanh, unit_interval>},
    {"$degreesToRadians", convert_angle<AngleUnit::Radians>},
    {"$radiansToDegrees", convert_angle<AngleUnit::Degrees>},
    {.name = "$rand", .evaluate = random_fraction, .folding = Folding::Never, .parse = parse_no_operands},
};

}  // namespace

std::span<const OperatorSpec> math_operators() { return math_table; }

}  // namespace sheaf::query::expr
