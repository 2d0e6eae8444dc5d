#include "query/access/bounds/leaf_bounds.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "engine/bson/number.h"
#include "query/lang/expr/expression.h"

namespace sheaf::query {
namespace {

using bson::Rank;
using bson::Value;
using Kind = Predicate::Kind;

bool is_usable(bson::ValueView operand, const IndexedField& field) {
  const Rank rank = bson::rank_of(operand.type());
  return field.has_query_collation || (rank != Rank::String && rank != Rank::Document && rank != Rank::Array);
}

bool is_upward(Kind kind) { return kind == Kind::Greater || kind == Kind::GreaterOrEqual; }
bool is_inclusive(Kind kind) { return kind != Kind::Greater && kind != Kind::Less; }

// The part of `whole` that is on the side of `operand` that `kind` asks for.
Interval cut_at(Interval whole, Kind kind, const Value& operand) {
  (is_upward(kind) ? whole.low : whole.high) = operand;
  (is_upward(kind) ? whole.includes_low : whole.includes_high) = is_inclusive(kind);
  return whole;
}

// A whole array has no key of its own. A document that holds it has the key of its first element.
void add_equality(const Value& operand, Bounds& bounds) {
  bounds.intervals.push_back(Interval::point(operand));
  if (!operand.is_array()) return;
  const bson::ArrayView elements = operand.as_array();
  bounds.intervals.push_back(Interval::point(Value::copy_of(elements.empty() ? bson::undefined : elements[0])));
  bounds.exact = false;
}

void add_regex(const Value& regex, const IndexedField& field, Bounds& bounds) {
  const std::string prefix = field.collator == nullptr ? literal_prefix(regex.as_regex()) : "";
  bounds.intervals.push_back(
      prefix.empty() ? Interval::of_rank(Rank::String)
                     : Interval{.low = Value(prefix), .high = Value(prefix_end(prefix)), .includes_high = false});
  bounds.intervals.push_back(Interval::point(regex));
  bounds.exact = false;
}

// A comparison holds only within the operand's type, unless the operand is MinKey or MaxKey.
bool add_range(const Predicate& leaf, const IndexedField& field, Bounds& bounds) {
  const Rank rank = bson::rank_of(leaf.operand.type());
  const bool crosses_types = rank == Rank::MinKey || rank == Rank::MaxKey;
  // These can be true of an array as a whole while false of all its elements.
  if (field.array_parts != 0 && (crosses_types || rank == Rank::Array)) return false;
  if (bson::is_nan(leaf.operand)) {
    if (is_inclusive(leaf.kind)) bounds.intervals.push_back(Interval::point(leaf.operand));
    return true;
  }
  const Interval whole = crosses_types          ? Interval::everything()
                         : rank == Rank::Number ? Interval{.low = Value(-HUGE_VAL), .high = Value(HUGE_VAL)}
                                                : Interval::of_rank(rank);
  bounds.intervals.push_back(cut_at(whole, leaf.kind, leaf.operand));
  return true;
}

bool add_types(const Predicate& leaf, Bounds& bounds) {
  for (const Value& number : leaf.values) {
    const bson::Type type = *bson::type_from_number(number.as_int32());
    if (type == bson::Type::Array) return false;
    bounds.intervals.push_back(Interval::of_rank(bson::rank_of(type)));
  }
  bounds.exact = false;
  return true;
}

bool add_leaf(const Predicate& leaf, const IndexedField& field, Bounds& bounds) {
  switch (leaf.kind) {
    case Kind::Equal:
      add_equality(leaf.operand, bounds);
      return is_usable(leaf.operand, field);
    case Kind::Less:
    case Kind::LessOrEqual:
    case Kind::Greater:
    case Kind::GreaterOrEqual:
      return is_usable(leaf.operand, field) && add_range(leaf, field, bounds);
    case Kind::In:
      bounds.intervals.reserve(leaf.values.size());
      for (const Value& value : leaf.values) add_equality(value, bounds);
      for (const Predicate& regex : leaf.children) add_regex(regex.operand, field, bounds);
      return std::ranges::all_of(leaf.values, [&](const Value& value) { return is_usable(value, field); });
    case Kind::Regex:
      add_regex(leaf.operand, field, bounds);
      return true;
    case Kind::Exists:
      bounds = {.intervals = {Interval::everything()}, .present = true};
      return true;
    case Kind::Type:
      return add_types(leaf, bounds);
    default:
      return false;
  }
}

struct ExpressionComparison {
  std::string_view name;
  Kind kind;
  Kind mirrored;  // With the constant on the left.
};

constexpr ExpressionComparison expression_comparisons[] = {
    {"$eq", Kind::Equal, Kind::Equal},
    {"$gt", Kind::Greater, Kind::Less},
    {"$gte", Kind::GreaterOrEqual, Kind::LessOrEqual},
    {"$lt", Kind::Less, Kind::Greater},
    {"$lte", Kind::LessOrEqual, Kind::GreaterOrEqual},
};

bool is_field(const Expression& expression, const IndexedField& field) {
  return expression.path() != nullptr && *expression.path() == field.path;
}

// An expression compares whole values, across types. So of an index with arrays it can only ask for a scalar.
bool add_comparison(Kind kind, bson::ValueView constant, const IndexedField& field, Bounds& bounds) {
  if (!is_usable(constant, field) || (field.array_parts != 0 && (kind != Kind::Equal || constant.is_array())))
    return false;
  const Value operand = Value::copy_of(constant.is_missing() ? bson::undefined : constant);
  bounds.intervals.push_back(kind == Kind::Equal ? Interval::point(operand)
                                                 : cut_at(Interval::everything(), kind, operand));
  // It takes a missing field for undefined, which is below null, while that field's key is null.
  const bool is_low = bson::rank_of(operand.type()) <= Rank::Null;
  if (is_low) bounds.intervals.push_back(Interval::point(Value::null()));
  bounds.exact = bounds.exact && !is_low && field.array_parts == 0;
  return true;
}

bool add_expression(const Expression& expression, const IndexedField& field, Bounds& bounds) {
  const std::string_view name = expression.operator_name();
  const auto* comparison = std::ranges::find(expression_comparisons, name, &ExpressionComparison::name);
  if (name != "$in" && comparison == std::end(expression_comparisons)) return false;
  const Expression& left = *expression.operands()[0];
  const Expression& right = *expression.operands()[1];
  if (name == "$in") {
    if (!is_field(left, field) || right.constant() == nullptr || !right.constant()->is_array()) return false;
    return std::ranges::all_of(right.constant()->as_array(), [&](bson::ValueView value) {
      return add_comparison(Kind::Equal, value, field, bounds);
    });
  }
  if (is_field(left, field) && right.constant() != nullptr)
    return add_comparison(comparison->kind, *right.constant(), field, bounds);
  return is_field(right, field) && left.constant() != nullptr &&
         add_comparison(comparison->mirrored, *left.constant(), field, bounds);
}

}  // namespace

std::optional<Bounds> bounds_of_leaf(const Predicate& leaf, const IndexedField& field) {
  Bounds bounds{.exact = true};
  if (!add_leaf(leaf, field, bounds)) return std::nullopt;
  // The values of an $in are sorted and distinct already, under the collation of the query.
  const bool is_normal = bounds.exact && (leaf.kind == Kind::Equal || leaf.kind == Kind::In);
  if (!is_normal) {
    bounds.intervals = normalize(std::move(bounds.intervals), field.collator);
  }
  bounds.present = bounds.present || !contains(bounds.intervals, bson::null, field.collator);
  return bounds;
}

std::optional<Bounds> bounds_of_expression(const Expression& expression, const IndexedField& field) {
  Bounds bounds{.exact = true};
  if (!add_expression(expression, field, bounds)) return std::nullopt;
  bounds.intervals = normalize(std::move(bounds.intervals), field.collator);
  bounds.present = !contains(bounds.intervals, bson::null, field.collator);
  return bounds;
}

std::string literal_prefix(bson::Regex regex) {
  constexpr auto npos = std::string_view::npos;
  std::string_view pattern = regex.pattern;
  if (regex.options.find_first_of("ix") != npos || pattern.find('|') != npos) return {};
  if (pattern.starts_with("\\A")) {
    pattern.remove_prefix(2);
  } else if (pattern.starts_with('^') && regex.options.find('m') == npos) {
    pattern.remove_prefix(1);
  } else {
    return {};
  }

  std::string prefix;
  while (!pattern.empty() && std::string_view("^$.[](){}*+?").find(pattern[0]) == npos) {
    if (pattern[0] == '\\') {
      if (pattern.size() == 1 || std::isalnum(static_cast<unsigned char>(pattern[1])) != 0) break;
      pattern.remove_prefix(1);
    }
    prefix += pattern[0];
    pattern.remove_prefix(1);
  }
  // The last character is optional if a quantifier follows, perhaps behind something empty: a comment, \E or \Q\E.
  const bool may_be_optional = pattern.find_first_of("*?{") == 0 || pattern.starts_with("(?#") ||
                               pattern.starts_with("\\E") || pattern.starts_with("\\Q");
  if (may_be_optional) {
    while (!prefix.empty() && (prefix.back() & 0xC0) == 0x80) prefix.pop_back();
    if (!prefix.empty()) prefix.pop_back();
  }
  return prefix;
}

}  // namespace sheaf::query
