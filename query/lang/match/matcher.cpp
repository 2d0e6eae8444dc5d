#include "query/lang/match/matcher.h"

#include <algorithm>

#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/lang/expr/expression.h"
#include "query/lang/match/test.h"

namespace sheaf::query {
namespace {

using bson::Type;
using bson::ValueView;
using Kind = Predicate::Kind;

bool order_satisfies(Kind comparison, int order) {
  if (order < 0) return comparison == Kind::Less || comparison == Kind::LessOrEqual;
  if (order > 0) return comparison == Kind::Greater || comparison == Kind::GreaterOrEqual;
  return comparison != Kind::Less && comparison != Kind::Greater;
}

// A comparison holds only within one rank, except that missing counts as null, and MinKey and MaxKey bound everything.
bool compares_across_ranks(Kind comparison, ValueView value, Type operand) {
  if (operand == Type::Null) return value.is_missing() && order_satisfies(comparison, 0);
  if (operand == Type::MinKey) return order_satisfies(comparison, 1);
  return operand == Type::MaxKey && order_satisfies(comparison, -1);
}

bool compares(Kind comparison, ValueView value, ValueView operand, const bson::Collator* collator) {
  if (value.is_integer() && operand.is_integer()) {
    const std::int64_t left = value.as_integer();
    const std::int64_t right = operand.as_integer();
    return order_satisfies(comparison, static_cast<int>(left > right) - static_cast<int>(left < right));
  }
  if (value.type() == operand.type()) {
    if (comparison == Kind::Equal && value.is_string() && collator == nullptr) return value.bytes() == operand.bytes();
  } else if (bson::rank_of(value.type()) != bson::rank_of(operand.type())) {
    return compares_across_ranks(comparison, value, operand.type());
  }
  // NaN sorts below the other numbers, but no range holds it.
  if (value.is_number() && bson::is_nan(value) != bson::is_nan(operand)) return false;
  return order_satisfies(comparison, bson::compare(value, operand, collator));
}

bool is_in(const Predicate& in, ValueView value, Environment& environment) {
  const ValueView sought = value.is_missing() ? bson::null : value;
  return std::binary_search(in.values.begin(), in.values.end(), sought, ValueLess{environment.collator}) ||
         std::ranges::any_of(in.children,
                             [&](const Predicate& regex) { return regex.test->passes(value, environment); });
}

bool has_type(const Predicate& leaf, ValueView value) {
  const auto number = static_cast<std::int8_t>(value.type());
  return std::ranges::any_of(leaf.values, [&](ValueView type) { return type.as_int32() == number; });
}

bool is_elem_match(const Predicate& leaf) {
  return leaf.kind == Kind::ElemMatchValue || leaf.kind == Kind::ElemMatchDocument;
}

// Tests one value, and not the elements in it.
bool passes(const Predicate& leaf, ValueView value, Environment& environment) {
  switch (leaf.kind) {
    case Kind::Equal:
    case Kind::Less:
    case Kind::LessOrEqual:
    case Kind::Greater:
    case Kind::GreaterOrEqual:
      return compares(leaf.kind, value, leaf.operand, environment.collator);
    case Kind::In:
      return is_in(leaf, value, environment);
    case Kind::Exists:
      return !value.is_missing();
    case Kind::Type:
      return has_type(leaf, value);
    case Kind::ElemMatchValue:
    case Kind::ElemMatchDocument:
      return value.is_array() && first_matching_element(leaf, value.as_array(), environment);
    default:
      return leaf.test->passes(value, environment);
  }
}

// Follows a leaf's path until it finds a value that passes. An object serves one search.
class PathSearch {
 public:
  PathSearch(const Predicate& leaf, Environment& environment) : leaf_(leaf), environment_(environment) {}

  bool in_document(bson::DocumentView document, const PathView& path) { return in_field(document[path.head()], path); }

  // `value` is what the head of `path` names.
  bool in_field(ValueView value, const PathView& path) {
    if (path.is_last()) return value.is_array() ? at_final_array(value) : passes(leaf_, value, environment_);
    if (value.is_container()) return in_container(value, path.tail());
    return passes(leaf_, {}, environment_);
  }

  std::optional<std::size_t> position() const { return position_; }

 private:
  bool in_container(ValueView container, const PathView& path) {
    return container.is_array() ? in_array(container, path) : in_document(container.as_document(), path);
  }

  // The path goes on in each element that is a document, and also from the element whose position it names.
  // Other elements give nothing, not even a missing value.
  bool in_array(ValueView array, const PathView& path) {
    const std::optional<std::size_t> named = array_position(path.head());
    std::size_t position = 0;
    for (const ValueView element : array.as_array()) {
      environment_.interrupt->poll();
      if (element.is_document() && in_document(element.as_document(), path)) return found_at(position);
      if (named == position && in_named_element(element, path)) return true;
      ++position;
    }
    return false;
  }

  bool in_named_element(ValueView element, const PathView& path) {
    if (!path.is_last()) return element.is_container() && in_container(element, path.tail());
    // If the element is an array itself, only $elemMatch looks into it.
    return element.is_array() && is_elem_match(leaf_) ? at_final_array(element) : passes(leaf_, element, environment_);
  }

  bool at_final_array(ValueView array) {
    if (is_elem_match(leaf_)) {
      position_ = first_matching_element(leaf_, array.as_array(), environment_);
      return position_.has_value();
    }
    if (!leaf_.test || leaf_.test->subject() == Predicate::Test::Subject::ValueOrElement) {
      std::size_t position = 0;
      for (const ValueView element : array.as_array()) {
        if (passes(leaf_, element, environment_)) return found_at(position);
        ++position;
      }
      environment_.interrupt->poll(position);
    }
    return passes(leaf_, array, environment_);
  }

  // Outer arrays report later, so the outermost position stays.
  bool found_at(std::size_t position) {
    position_ = position;
    return true;
  }

  const Predicate& leaf_;
  Environment& environment_;
  std::optional<std::size_t> position_;
};

// Evaluates the And, Or and Not at the top of a tree, and asks `holds` about each leaf.
template <class Function>
bool evaluate(const Predicate& node, const Function& holds) {
  if (node.kind == Kind::Not) return !evaluate(node.children.front(), holds);
  if (node.kind != Kind::And && node.kind != Kind::Or) return holds(node);
  const bool decisive = node.kind == Kind::Or;
  for (const Predicate& child : node.children) {
    if (evaluate(child, holds) == decisive) return decisive;
  }
  return !decisive;
}

bool element_passes(const Predicate& elem_match, ValueView element, Environment& environment) {
  const Predicate& condition = elem_match.children.front();
  if (elem_match.kind == Kind::ElemMatchDocument) {
    return element.is_container() && matches_document(condition, element.as_document(), environment);
  }
  return evaluate(condition, [&](const Predicate& leaf) { return passes(leaf, element, environment); });
}

}  // namespace

bool matches_document(const Predicate& predicate, bson::DocumentView document, Environment& environment) {
  return evaluate(predicate, [&](const Predicate& leaf) {
    environment.interrupt->poll();
    if (leaf.kind == Kind::Expr) return leaf.expression->evaluate(document, environment).is_truthy();
    if (tests_document(leaf)) return leaf.test->passes(document.as_value(), environment);
    return PathSearch(leaf, environment).in_document(document, PathView(leaf.path));
  });
}

bool matches_field(const Predicate& predicate, ValueView value, Environment& environment) {
  return evaluate(predicate, [&](const Predicate& leaf) {
    return PathSearch(leaf, environment).in_field(value, PathView(leaf.path));
  });
}

std::optional<std::size_t> first_matching_element(const Predicate& elem_match, bson::ArrayView array,
                                                  Environment& environment) {
  std::size_t position = 0;
  for (const ValueView element : array) {
    environment.interrupt->poll();
    if (element_passes(elem_match, element, environment)) return position;
    ++position;
  }
  return std::nullopt;
}

std::optional<std::size_t> position_of_match(const Predicate& leaf, bson::DocumentView document,
                                             Environment& environment) {
  PathSearch search(leaf, environment);
  return search.in_document(document, PathView(leaf.path)) ? search.position() : std::nullopt;
}

}  // namespace sheaf::query
