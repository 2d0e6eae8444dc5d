#include "engine/bson/decimal.h"

#include <bson/bson.h>

#include <cmath>

#include "engine/bson/decimal_library.h"

namespace sheaf::bson {
namespace {

constexpr int exponent_bias = 6176;
constexpr int digits_of_a_double = 15;
constexpr Decimal::Coefficient coefficient_limit =
    Decimal::Coefficient{100'000'000'000'000'000} * 100'000'000'000'000'000;

template <class Operation>
Decimal apply(Operation operation, Decimal left, Decimal right) {
  _IDEC_flags flags = 0;
  return from_library(operation(to_library(left), to_library(right), BID_ROUNDING_TO_NEAREST, &flags));
}

}  // namespace

Decimal Decimal::from_integer(std::int64_t number) { return from_library(bid128_from_int64(number)); }

Decimal Decimal::from_parts(Parts parts) {
  return {.low = static_cast<std::uint64_t>(parts.coefficient),
          .high = std::uint64_t{parts.negative} << 63 |
                  static_cast<std::uint64_t>(parts.exponent + exponent_bias) << 49 |
                  static_cast<std::uint64_t>(parts.coefficient >> 64)};
}

Decimal Decimal::from_double_exactly(double number) {
  _IDEC_flags flags = 0;
  return from_library(binary64_to_bid128(number, BID_ROUNDING_TO_NEAREST, &flags));
}

Decimal Decimal::from_double(double number) {
  const Decimal exact = from_double_exactly(number);
  if (number == 0 || !std::isfinite(number)) return exact;
  const auto rounded_from = [&](int magnitude) {
    return exact.quantize(from_parts({false, 1, magnitude - digits_of_a_double + 1}), Rounding::TiesToEven);
  };
  _IDEC_flags flags = 0;
  const int magnitude = bid128_ilogb(to_library(exact), &flags);
  const Decimal rounded = rounded_from(magnitude);
  // Rounding 9.99... up adds a digit.
  return bid128_ilogb(to_library(rounded), &flags) == magnitude ? rounded : rounded_from(magnitude + 1);
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  // libbson stops reading at whatever follows the digits of an exponent.
  const std::size_t exponent = text.find_first_of("eE");
  if (exponent != std::string_view::npos && exponent + 2 < text.size() &&
      text.find_first_not_of("0123456789", exponent + 2) != std::string_view::npos) {
    return std::nullopt;
  }
  bson_decimal128_t parsed;
  if (!bson_decimal128_from_string(std::string(text).c_str(), &parsed)) return std::nullopt;
  return Decimal{.low = parsed.low, .high = parsed.high};
}

Decimal::Parts Decimal::parts() const {
  // IEEE 754 reads a coefficient past 34 digits as zero. The second layout, marked by two set bits, only holds such.
  const bool second_layout = (high >> 61 & 3) == 3;
  const Coefficient coefficient = Coefficient{high & ((std::uint64_t{1} << 49) - 1)} << 64 | low;
  return {.negative = is_negative(),
          .coefficient = second_layout || coefficient >= coefficient_limit ? 0 : coefficient,
          .exponent = static_cast<int>(high >> (second_layout ? 47 : 49) & 0x3FFF) - exponent_bias};
}

std::string Decimal::to_string() const {
  const bson_decimal128_t number{.low = low, .high = high};
  char text[BSON_DECIMAL128_STRING];
  bson_decimal128_to_string(&number, text);
  return text;
}

double Decimal::to_double(Rounding rounding, bool* exact) const {
  _IDEC_flags flags = 0;
  const double result = bid128_to_binary64(to_library(*this), static_cast<_IDEC_round>(rounding), &flags);
  if (exact != nullptr) *exact = (flags & BID_INEXACT_EXCEPTION) == 0;
  return result;
}

std::optional<std::int64_t> Decimal::to_integer(Rounding rounding) const {
  _IDEC_flags flags = 0;
  const BID_UINT128 whole = bid128_round_integral_exact(to_library(*this), static_cast<_IDEC_round>(rounding), &flags);
  const std::int64_t result = bid128_to_int64_int(whole, &flags);
  if ((flags & BID_INVALID_EXCEPTION) != 0) return std::nullopt;
  return result;
}

Decimal Decimal::quantize(Decimal quantum, Rounding rounding) const {
  _IDEC_flags flags = 0;
  return from_library(
      bid128_quantize(to_library(*this), to_library(quantum), static_cast<_IDEC_round>(rounding), &flags));
}

Decimal operator+(Decimal left, Decimal right) { return apply(bid128_add, left, right); }
Decimal operator-(Decimal left, Decimal right) { return apply(bid128_sub, left, right); }
Decimal operator*(Decimal left, Decimal right) { return apply(bid128_mul, left, right); }
Decimal operator/(Decimal left, Decimal right) { return apply(bid128_div, left, right); }

std::partial_ordering operator<=>(Decimal left, Decimal right) {
  if (left.is_nan() || right.is_nan()) return std::partial_ordering::unordered;
  _IDEC_flags flags = 0;
  if (bid128_quiet_less(to_library(left), to_library(right), &flags) != 0) return std::partial_ordering::less;
  if (bid128_quiet_less(to_library(right), to_library(left), &flags) != 0) return std::partial_ordering::greater;
  return std::partial_ordering::equivalent;
}

}  // namespace sheaf::bson
