#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sheaf::bson {

// An IEEE 754 decimal128 in BSON's encoding. Arithmetic rounds to 34 digits, ties to even.
struct Decimal {
  // The values are those of Intel's library.
  enum class Rounding : unsigned { TiesToEven = 0, Down = 1, Up = 2, TowardZero = 3, TiesAway = 4 };

  __extension__ using Coefficient = unsigned __int128;

  // A finite number is (negative ? -1 : 1) * coefficient * 10^exponent.
  struct Parts {
    bool negative;
    Coefficient coefficient;
    int exponent;
  };

  std::uint64_t low = 0;
  std::uint64_t high = 0x3040'0000'0000'0000;  // With `low`, 0E0.

  static Decimal from_integer(std::int64_t number);
  static Decimal from_parts(Parts parts);
  // Exactly 15 significant digits, as MongoDB takes a double into decimal arithmetic: 0.1 is 0.100000000000000.
  static Decimal from_double(double number);
  // As close as 34 digits come to the double's binary value.
  static Decimal from_double_exactly(double number);
  // Nothing unless the text is a number that 34 digits hold exactly.
  static std::optional<Decimal> parse(std::string_view text);

  bool is_nan() const { return (high >> 58 & 0x1F) == 0x1F; }
  bool is_infinite() const { return (high >> 58 & 0x1F) == 0x1E; }
  bool is_finite() const { return !is_nan() && !is_infinite(); }
  bool is_negative() const { return high >> 63 != 0; }
  bool is_zero() const { return is_finite() && parts().coefficient == 0; }

  Parts parts() const;  // Of a finite number.
  std::string to_string() const;
  double to_double(Rounding rounding = Rounding::TiesToEven, bool* exact = nullptr) const;
  std::optional<std::int64_t> to_integer(Rounding rounding) const;  // Nothing if it is out of range or NaN.

  // Rounds to the exponent of `quantum`. NaN if that needs more than 34 digits.
  Decimal quantize(Decimal quantum, Rounding rounding) const;

  Decimal operator-() const { return {.low = low, .high = high ^ std::uint64_t{1} << 63}; }
  friend Decimal operator+(Decimal left, Decimal right);
  friend Decimal operator-(Decimal left, Decimal right);
  friend Decimal operator*(Decimal left, Decimal right);
  friend Decimal operator/(Decimal left, Decimal right);
  // By value, as IEEE 754 compares: 1.0 equals 1.00, and NaN is unordered.
  friend std::partial_ordering operator<=>(Decimal left, Decimal right);
  friend bool operator==(Decimal left, Decimal right) { return std::is_eq(left <=> right); }
};

}  // namespace sheaf::bson
