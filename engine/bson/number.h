#pragma once

#include <cstdint>
#include <optional>

#include "engine/bson/value.h"

// Conversions and arithmetic over the four numeric types. Unless it says otherwise, a function requires numbers.
namespace sheaf::bson {

bool is_nan(ValueView value);  // Takes any value.

double to_double(ValueView number);
Decimal to_decimal(ValueView number);  // A double gives 15 digits: see Decimal::from_double.

// Nothing for NaN, a number outside int64, or a value that is no number.
std::optional<std::int64_t> truncate_to_integer(ValueView value);
// The same, but a decimal is rounded to even. MongoDB reads counts and offsets so.
std::optional<std::int64_t> coerce_to_integer(ValueView value);
// The same, and nothing for a number with a fraction.
std::optional<std::int64_t> exact_integer(ValueView value);

// The type of a result: the later of the two in the order Int32, Int64, Double, Decimal.
Type wider_type(Type left, Type right);

// The result has the wider_type(), but int32 arithmetic that overflows gives an int64.
// Nothing if int64 arithmetic overflows: updates refuse that, and expressions go on in doubles.
std::optional<Value> add(ValueView left, ValueView right);
std::optional<Value> subtract(ValueView left, ValueView right);
std::optional<Value> multiply(ValueView left, ValueView right);

}  // namespace sheaf::bson
