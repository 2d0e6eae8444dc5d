#include "engine/bson/order.h"

#include <cmath>

#include "engine/bson/collator.h"
#include "engine/bson/number.h"

namespace sheaf::bson {
namespace {

template <class Comparable>
int three_way(const Comparable& left, const Comparable& right) {
  return static_cast<int>(right < left) - static_cast<int>(left < right);
}

int compare_integer_with_double(std::int64_t integer, double real) {
  if (real >= 0x1p63) return -1;
  if (real < -0x1p63) return 1;
  const double whole = std::trunc(real);
  const int order = three_way(integer, static_cast<std::int64_t>(whole));
  return order != 0 ? order : three_way(whole, real);
}

int compare_decimal_with(Decimal decimal, ValueView other) {
  if (other.type() != Type::Double) return three_way(decimal, to_decimal(other));
  bool exact = false;
  const int order = three_way(decimal.to_double(Decimal::Rounding::Down, &exact), other.as_double());
  return order == 0 && !exact ? 1 : order;
}

int compare_numbers(ValueView left, ValueView right) {
  if (left.is_integer() && right.is_integer()) return three_way(left.as_integer(), right.as_integer());
  if (is_nan(left) || is_nan(right)) return three_way(!is_nan(left), !is_nan(right));
  if (left.type() == Type::Decimal) return compare_decimal_with(left.as_decimal(), right);
  if (right.type() == Type::Decimal) return -compare_decimal_with(right.as_decimal(), left);
  if (left.is_integer()) return compare_integer_with_double(left.as_integer(), right.as_double());
  if (right.is_integer()) return -compare_integer_with_double(right.as_integer(), left.as_double());
  return three_way(left.as_double(), right.as_double());
}

// Field by field: the value's rank, then the name, then the value.
int compare_containers(ValueView left, ValueView right, const Collator* collator) {
  FieldIterator a = left.as_document().begin();
  FieldIterator b = right.as_document().begin();
  for (; a != FieldIterator() && b != FieldIterator(); ++a, ++b) {
    int order = three_way(rank_of(a->value.type()), rank_of(b->value.type()));
    if (order == 0 && left.is_document()) order = a->name.compare(b->name);
    if (order == 0) order = compare(a->value, b->value, collator);
    if (order != 0) return order;
  }
  return three_way(a != FieldIterator(), b != FieldIterator());
}

}  // namespace

Rank rank_of(Type type) {
  switch (type) {
    case Type::MinKey:
      return Rank::MinKey;
    case Type::Missing:
    case Type::Undefined:
      return Rank::Undefined;
    case Type::Null:
      return Rank::Null;
    case Type::Int32:
    case Type::Int64:
    case Type::Double:
    case Type::Decimal:
      return Rank::Number;
    case Type::String:
    case Type::Symbol:
      return Rank::String;
    case Type::Document:
      return Rank::Document;
    case Type::Array:
      return Rank::Array;
    case Type::Binary:
      return Rank::Binary;
    case Type::ObjectId:
      return Rank::ObjectId;
    case Type::Bool:
      return Rank::Bool;
    case Type::Date:
      return Rank::Date;
    case Type::Timestamp:
      return Rank::Timestamp;
    case Type::Regex:
      return Rank::Regex;
    case Type::DbPointer:
      return Rank::DbPointer;
    case Type::Code:
      return Rank::Code;
    case Type::CodeWithScope:
      return Rank::CodeWithScope;
    case Type::MaxKey:
      break;
  }
  return Rank::MaxKey;
}

ScopedCode::ScopedCode(ValueView value) {
  const std::string_view inside = value.bytes().substr(4);
  const std::size_t code_size = value_size(Type::Code, inside.data());
  code = {Type::Code, inside.substr(0, code_size)};
  scope = {Type::Document, inside.substr(code_size)};
}

int compare(ValueView left, ValueView right, const Collator* collator) {
  const Rank rank = rank_of(left.type());
  if (left.type() != right.type() && rank != rank_of(right.type())) return three_way(rank, rank_of(right.type()));
  switch (rank) {
    case Rank::Number:
      return compare_numbers(left, right);
    case Rank::String:
      if (collator != nullptr) return collator->compare(left.as_string(), right.as_string());
      [[fallthrough]];
    case Rank::Code:
      return left.as_string().compare(right.as_string());
    case Rank::Document:
    case Rank::Array:
      return compare_containers(left, right, collator);
    case Rank::Date:
      return three_way(left.as_date().milliseconds, right.as_date().milliseconds);
    case Rank::Timestamp:
      return three_way(left.as_timestamp().bits, right.as_timestamp().bits);
    case Rank::Binary:
    case Rank::DbPointer: {
      const int order = three_way(left.bytes().size(), right.bytes().size());
      return order != 0 ? order : left.bytes().compare(right.bytes());
    }
    case Rank::CodeWithScope: {
      const ScopedCode a(left);
      const ScopedCode b(right);
      const int order = compare(a.code, b.code);
      return order != 0 ? order : compare(a.scope, b.scope);
    }
    default:
      return left.bytes().compare(right.bytes());
  }
}

}  // namespace sheaf::bson
