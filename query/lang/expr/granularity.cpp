#include "query/lang/expr/granularity.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"

namespace sheaf::query {
namespace {

using bson::Decimal;
using bson::Value;

// One decade of each series, as MongoDB has it: its R40 lacks 335, and its R80 is only what R40 leaves out.
constexpr std::uint16_t r20[] = {100, 112, 125, 140, 160, 180, 200, 224, 250, 280,
                                 315, 355, 400, 450, 500, 560, 630, 710, 800, 900};
constexpr std::uint16_t r40[] = {100, 106, 112, 118, 125, 132, 140, 150, 160, 170, 180, 190, 200,
                                 212, 224, 236, 250, 265, 280, 300, 315, 355, 375, 400, 425, 450,
                                 475, 500, 530, 560, 600, 630, 670, 710, 750, 800, 850, 900, 950};
constexpr std::uint16_t r80[] = {103, 109, 115, 122, 128, 136, 145, 155, 165, 175, 185, 195, 206, 218,
                                 230, 243, 258, 272, 290, 307, 325, 345, 365, 387, 412, 437, 462, 487,
                                 515, 545, 575, 615, 650, 690, 730, 775, 825, 875, 925, 975};
constexpr std::uint16_t r5[] = {10, 16, 25, 40, 63};
constexpr std::uint16_t one_two_five[] = {10, 20, 50};
constexpr std::uint16_t e24[] = {10, 11, 12, 13, 15, 16, 18, 20, 22, 24, 27, 30,
                                 33, 36, 39, 43, 47, 51, 56, 62, 68, 75, 82, 91};
constexpr std::uint16_t e192[] = {
    100, 101, 102, 104, 105, 106, 107, 109, 110, 111, 113, 114, 115, 117, 118, 120, 121, 123, 124, 126, 127, 129,
    130, 132, 133, 135, 137, 138, 140, 142, 143, 145, 147, 149, 150, 152, 154, 156, 158, 160, 162, 164, 165, 167,
    169, 172, 174, 176, 178, 180, 182, 184, 187, 189, 191, 193, 196, 198, 200, 203, 205, 208, 210, 213, 215, 218,
    221, 223, 226, 229, 232, 234, 237, 240, 243, 246, 249, 252, 255, 258, 261, 264, 267, 271, 274, 277, 280, 284,
    287, 291, 294, 298, 301, 305, 309, 312, 316, 320, 324, 328, 332, 336, 340, 344, 348, 352, 357, 361, 365, 370,
    374, 379, 383, 388, 392, 397, 402, 407, 412, 417, 422, 427, 432, 437, 442, 448, 453, 459, 464, 470, 475, 481,
    487, 493, 499, 505, 511, 517, 523, 530, 536, 542, 549, 556, 562, 569, 576, 583, 590, 597, 604, 612, 619, 626,
    634, 642, 649, 657, 665, 673, 681, 690, 698, 706, 715, 723, 732, 741, 750, 759, 768, 777, 787, 796, 806, 816,
    825, 835, 845, 856, 866, 876, 887, 898, 909, 920, 931, 942, 953, 965, 976, 988};

struct Series {
  std::string_view name;
  std::span<const std::uint16_t> members;
  std::size_t stride = 1;  // A coarser series is every second or fourth member of a finer one.
};

constexpr Series all_series[] = {
    {"R5", r5},        {"R10", r20, 2}, {"R20", r20}, {"R40", r40},     {"R80", r80},     {"1-2-5", one_two_five},
    {"E6", e24, 4},    {"E12", e24, 2}, {"E24", e24}, {"E48", e192, 4}, {"E96", e192, 2}, {"E192", e192},
    {"POWERSOF2", {}},
};

// `convert` makes a Number of a double.
template <class Number>
Number round_in_series(Number number, std::span<const double> decade, bool upward, Number (*convert)(double),
                       Number one, Number ten) {
  Number scale = one;
  const auto is_past = [&](double member) {
    const Number scaled = convert(member) * scale;
    return upward ? scaled > number : scaled >= number;
  };
  while (!is_past(decade.back())) scale = scale * ten;
  // Now some member is past the number. Go down until the first of the decade is not.
  while (is_past(decade.front())) {
    const Number first_above = convert(decade.front()) * scale;
    scale = scale / ten;
    if (!is_past(decade.back())) return upward ? first_above : convert(decade.back()) * scale;
  }
  const auto past = std::ranges::find_if(decade, is_past);
  return convert(upward ? *past : past[-1]) * scale;
}

Value round_to_power_of_two(bson::ValueView number, bool upward) {
  int exponent = 0;
  const double fraction = std::frexp(bson::to_double(number), &exponent);
  if (!upward) exponent -= fraction == 0.5 ? 2 : 1;
  const double power = std::ldexp(1, exponent);
  if (number.type() == bson::Type::Decimal) {
    // MongoDB's result has all 34 digits.
    return Value(Decimal::from_double_exactly(power) * *Decimal::parse("1.000000000000000000000000000000000"));
  }
  if (exponent < 0 || exponent > 62) return Value(power);
  return Value::narrowest(static_cast<std::int64_t>(power));
}

}  // namespace

Granularity::Granularity(std::string_view name) {
  const Series* series = std::ranges::find(all_series, name, &Series::name);
  if (series == std::end(all_series)) fail(ErrorCode::UnknownGranularity, "there is no granularity '{}'", name);
  for (std::size_t at = 0; at < series->members.size(); at += series->stride) decade_.push_back(series->members[at]);
}

void Granularity::check(bson::ValueView number) {
  const auto refuse_if = [&](bool is_refused, ErrorCode code) {
    if (is_refused) fail(code, "a granularity needs numbers from 0 up, not {}", bson::describe(number));
  };
  refuse_if(!number.is_number(), ErrorCode::GranularityValueNotNumber);
  refuse_if(bson::is_nan(number), ErrorCode::GranularityValueNaN);
  refuse_if(bson::to_double(number) < 0, ErrorCode::GranularityValueNegative);
}

Value Granularity::round(bson::ValueView number, bool upward) const {
  const double approximate = bson::to_double(number);
  if (approximate == 0 || std::isinf(approximate)) return Value::copy_of(number);
  if (decade_.empty()) return round_to_power_of_two(number, upward);
  if (number.type() != bson::Type::Decimal) {
    return Value(round_in_series<double>(approximate, decade_, upward, [](double member) { return member; }, 1, 10));
  }
  return Value(round_in_series<Decimal>(number.as_decimal(), decade_, upward, Decimal::from_double,
                                        Decimal::from_integer(1), Decimal::from_integer(10)));
}

}  // namespace sheaf::query
