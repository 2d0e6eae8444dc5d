#pragma once

#include <cstdint>
#include <optional>

#include "engine/bson/value.h"

namespace sheaf::query {

// A running total, as $sum and $avg keep it. Decimals are added apart from the other numbers, and those go into a pair
// of doubles: with about 106 bits, integers stay exact and the rounding errors of doubles do not pile up.
class Sum {
 public:
  void add(bson::ValueView number);

  // The total has the widest type that was added. One that outgrows an int32 is an int64, and one that outgrows that is
  // a double.
  bson::Value total() const;

  // The quotient is a decimal if any decimal was added, and otherwise a double.
  bson::Value divided_by(std::int64_t count) const;
  // The same, but a sum of longs keeps the bits that a double lacks until it is divided. MongoDB's $group does so.
  bson::Value exactly_divided_by(std::int64_t count) const;

 private:
  void add_double(double number);
  std::optional<std::int64_t> to_integer() const;
  double to_double() const;
  bson::Decimal to_decimal() const;

  double high_ = 0;
  double low_ = 0;    // What rounding has left out of high_.
  double plain_ = 0;  // The uncompensated sum, for when an infinity has turned the pair into NaN.
  bson::Decimal decimals_;
  bson::Type type_ = bson::Type::Int32;
};

}  // namespace sheaf::query
