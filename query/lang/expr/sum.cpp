#include "query/lang/expr/sum.h"

#include <cmath>

#include "engine/bson/number.h"

namespace sheaf::query {

using bson::Decimal;
using bson::Type;
using bson::Value;

void Sum::add(bson::ValueView number) {
  if (number.type() != type_) type_ = bson::wider_type(type_, number.type());
  switch (number.type()) {
    case Type::Int32:
      return add_double(number.as_int32());
    case Type::Int64: {
      // A double holds each half exactly.
      const std::int64_t low = number.as_int64() % (std::int64_t{1} << 32);
      add_double(static_cast<double>(low));
      return add_double(static_cast<double>(number.as_int64() - low));
    }
    case Type::Double:
      return add_double(number.as_double());
    default:
      decimals_ = decimals_ + number.as_decimal();
  }
}

// Adds by Dekker's fast two-sum into the low half, and then by Knuth's two-sum into the high one.
void Sum::add_double(double number) {
  plain_ += number;
  const double addend = number + low_;
  low_ -= addend - number;
  const double sum = high_ + addend;
  const double high_share = sum - addend;
  const double addend_share = sum - high_share;
  low_ += (high_ - high_share) + (addend - addend_share);
  high_ = sum;
}

std::optional<std::int64_t> Sum::to_integer() const {
  __extension__ using Wide = __int128;
  const Wide exact = static_cast<Wide>(high_) + static_cast<Wide>(low_);
  if (exact < INT64_MIN || exact > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(exact);
}

double Sum::to_double() const { return std::isnan(high_) ? plain_ : high_; }

Decimal Sum::to_decimal() const {
  if (!std::isfinite(high_)) return decimals_ + Decimal::from_double_exactly(plain_);
  return decimals_ + (Decimal::from_double_exactly(high_) + Decimal::from_double_exactly(low_));
}

Value Sum::total() const {
  if (type_ == Type::Decimal) return Value(to_decimal());
  const std::optional<std::int64_t> whole = type_ == Type::Double ? std::nullopt : to_integer();
  if (!whole) return Value(to_double());
  return type_ == Type::Int32 ? Value::narrowest(*whole) : Value(*whole);
}

Value Sum::divided_by(std::int64_t count) const {
  if (type_ == Type::Decimal) return Value(to_decimal() / Decimal::from_integer(count));
  return Value(to_double() / static_cast<double>(count));
}

Value Sum::exactly_divided_by(std::int64_t count) const {
  return type_ == Type::Int64 ? Value((high_ + low_) / static_cast<double>(count)) : divided_by(count);
}

}  // namespace sheaf::query
