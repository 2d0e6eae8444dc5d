#include "query/access/bounds/bounds.h"

#include <algorithm>
#include <tuple>

#include "query/access/bounds/leaf_bounds.h"
#include "query/lang/common/key_tuples.h"
#include "query/lang/common/path.h"

namespace sheaf::query {
namespace {

using Kind = Predicate::Kind;

// Works out bounds within one context: the document, or an element that an $elemMatch is testing.
class BoundsBuilder {
 public:
  explicit BoundsBuilder(const IndexedField& field) : field_(field), path_(field.path) {}

  std::optional<Bounds> of(const Predicate& predicate) const {
    switch (predicate.kind) {
      case Kind::And:
        return of_conjunction(predicate);
      case Kind::Or:
        return of_disjunction(predicate);
      case Kind::Not:
        return of_negation(predicate.children[0]);
      case Kind::Expr:
        return bounds_of_expression(*predicate.expression, field_);
      case Kind::ElemMatchValue:
      case Kind::ElemMatchDocument:
        return of_element_match(predicate);
      default:
        return of_leaf(predicate);
    }
  }

 private:
  bool tests_element_itself() const { return depth_ > 0 && path_.empty(); }

  // Whether the field has a single key within this context. Only then do two tests speak of the same one.
  bool has_one_key() const {
    return tests_element_itself() || (field_.array_parts & ~(array_part_bit(depth_) - 1)) == 0;
  }

  std::optional<Bounds> of_leaf(const Predicate& leaf) const {
    if (!tests_element_itself() && leaf.path != path_) return std::nullopt;
    std::optional<Bounds> bounds = bounds_of_leaf(leaf, field_);
    // Through an array, a scalar element has the key null and yet does not match null.
    if (bounds && field_.array_parts != 0 && !bounds->present) bounds->exact = false;
    return bounds;
  }

  std::optional<Bounds> of_conjunction(const Predicate& conjunction) const {
    std::optional<Bounds> all;
    bool exact = has_one_key();
    std::size_t used = 0;
    for (const Predicate& child : conjunction.children) {
      std::optional<Bounds> one = used < max_intersections ? of(child) : std::nullopt;
      exact = exact && one && one->exact;
      if (!one) continue;
      ++used;
      if (all && has_one_key()) {
        all->intervals = intersect(all->intervals, one->intervals, field_.collator);
        all->present = all->present || one->present;
      } else if (!all || is_narrower(*one, *all)) {
        all = std::move(one);
      }
    }
    if (all) all->exact = exact;
    return all;
  }

  std::optional<Bounds> of_disjunction(const Predicate& disjunction) const {
    Bounds any{.exact = true, .present = true};
    for (const Predicate& child : disjunction.children) {
      const std::optional<Bounds> one = of(child);
      if (!one) return std::nullopt;
      any.intervals.insert(any.intervals.end(), one->intervals.begin(), one->intervals.end());
      any.exact = any.exact && one->exact;
      any.present = any.present && one->present;
    }
    any.intervals = normalize(std::move(any.intervals), field_.collator);
    return any;
  }

  // With arrays, a document can pass a negation without having any key that does.
  std::optional<Bounds> of_negation(const Predicate& negated) const {
    if (field_.array_parts != 0) return std::nullopt;
    const std::optional<Bounds> positive = of(negated);
    if (positive && negated.kind == Kind::Exists) return Bounds{.intervals = {Interval::point(bson::Value::null())}};
    if (!positive || !positive->exact) return std::nullopt;
    Bounds negative{.intervals = complement(positive->intervals, field_.collator), .exact = true};
    negative.present = !contains(negative.intervals, bson::null, field_.collator);
    return negative;
  }

  std::optional<Bounds> of_element_match(const Predicate& match) const {
    if (tests_element_itself() || !starts_with_path(path_, match.path)) return std::nullopt;
    const bool ends_here = match.path.size() == path_.size();
    if (ends_here != (match.kind == Kind::ElemMatchValue)) return std::nullopt;

    BoundsBuilder inside = *this;
    inside.path_ = ends_here ? "" : path_.substr(match.path.size() + 1);
    inside.depth_ += count_parts(match.path);
    std::optional<Bounds> bounds = inside.of(match.children[0]);
    if (!bounds) return std::nullopt;
    bounds->exact = false;
    if (bounds->element == nullptr) std::tie(bounds->element, bounds->element_depth) = std::pair(&match, inside.depth_);
    return bounds;
  }

  const IndexedField& field_;
  std::string_view path_;  // What is left of the field's path in this context.
  std::size_t depth_ = 0;  // The parts that lead to this context.
};

bool is_same_test(const Predicate& left, const Predicate& right) {
  return left.kind == right.kind && left.operand.is_identical_to(right.operand) && left.children.empty() &&
         right.children.empty() && std::ranges::equal(left.values, right.values, [](const auto& a, const auto& b) {
           return a.is_identical_to(b);
         });
}

// Both tests ask whether some value at the path lies in a set, so one implies the other if its set is part of the
// other's.
bool leaf_implies(const Predicate& query, const Predicate& condition, const IndexedField& field) {
  if (query.path != condition.path) return false;
  if (field.has_query_collation && is_same_test(query, condition)) return true;
  const std::optional<Bounds> asked = bounds_of_leaf(query, field);
  if (!asked) return false;
  if (condition.kind == Kind::Exists) return asked->present;
  const std::optional<Bounds> allowed = bounds_of_leaf(condition, field);
  return asked->exact && allowed && allowed->exact &&
         intersect(asked->intervals, complement(allowed->intervals, field.collator), field.collator).empty();
}

}  // namespace

std::optional<Bounds> bounds_of(const Predicate& predicate, const IndexedField& field) {
  // In a filter a number is both a position and a name, and in a key it is only one of the two.
  if (field.array_parts != 0 && has_array_position(field.path)) return std::nullopt;
  return BoundsBuilder(field).of(predicate);
}

bool is_narrower(const Bounds& left, const Bounds& right) {
  const auto breadth = [](const Bounds& bounds) {
    return std::tuple(are_everything(bounds.intervals), !are_points(bounds.intervals), bounds.element == nullptr,
                      bounds.intervals.size());
  };
  return breadth(left) < breadth(right);
}

bool implies(const Predicate& query, const Predicate& condition, const bson::Collator* collator, bool same_collation) {
  const auto is_implied = [&](const Predicate& part) { return implies(query, part, collator, same_collation); };
  const auto suffices = [&](const Predicate& part) { return implies(part, condition, collator, same_collation); };
  if (condition.kind == Kind::And) return std::ranges::all_of(condition.children, is_implied);
  if (query.kind == Kind::Or) return std::ranges::all_of(query.children, suffices);
  if (condition.kind == Kind::Or && std::ranges::any_of(condition.children, is_implied)) return true;
  if (query.kind == Kind::And) return std::ranges::any_of(query.children, suffices);
  if (condition.kind == Kind::Or) return false;
  if (condition.kind == Kind::Other) {
    return query.kind == Kind::Other && query.path == condition.path &&
           query.operand.is_identical_to(condition.operand);
  }
  // Documents outside the index may have arrays anywhere.
  const IndexedField field{.array_parts = ~0U, .collator = collator, .has_query_collation = same_collation};
  return leaf_implies(query, condition, field);
}

}  // namespace sheaf::query
