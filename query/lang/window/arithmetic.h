#pragma once

#include "engine/bson/number.h"

// Arithmetic on numbers of any type, as the operators of expressions do it.
namespace sheaf::query::arithmetic {

inline bson::Value plus(bson::ValueView left, bson::ValueView right) {
  return bson::add(left, right).value_or(bson::Value(bson::to_double(left) + bson::to_double(right)));
}

inline bson::Value minus(bson::ValueView left, bson::ValueView right) {
  return bson::subtract(left, right).value_or(bson::Value(bson::to_double(left) - bson::to_double(right)));
}

inline bson::Value times(bson::ValueView left, bson::ValueView right) {
  return bson::multiply(left, right).value_or(bson::Value(bson::to_double(left) * bson::to_double(right)));
}

inline bson::Value over(bson::ValueView left, bson::ValueView right) {
  if (bson::wider_type(left.type(), right.type()) == bson::Type::Decimal) {
    return bson::Value(bson::to_decimal(left) / bson::to_decimal(right));
  }
  return bson::Value(bson::to_double(left) / bson::to_double(right));
}

// The difference between two numbers, or between two dates in milliseconds.
inline bson::Value distance(bson::ValueView from, bson::ValueView to) {
  if (from.is_number()) return minus(to, from);
  return minus(bson::Value(to.as_date().milliseconds), bson::Value(from.as_date().milliseconds));
}

}  // namespace sheaf::query::arithmetic
