#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "engine/bson/sort_key.h"
#include "query/lang/expr/operator.h"

// Arrays as sets. 1 and 1.0 are one element, and the collation counts. Unions and intersections come out in order.
namespace sheaf::query::expr {
namespace {

using KeySet = absl::flat_hash_set<std::string>;

// Below this size a scan of an array is faster than making a key.
constexpr std::size_t least_bytes_to_hash = 128;

std::string key_of(const Call& call, ValueView element) {
  call.poll();
  return bson::sort_key(element, call.collator());
}

KeySet keys_of(const Call& call, ValueView array) {
  KeySet keys;
  for (const ValueView element : array.as_array()) keys.insert(key_of(call, element));
  return keys;
}

// Sorts the elements, and keeps the first of each run of equals.
void make_ordered_set(const Call& call, std::vector<ValueView>& elements) {
  std::stable_sort(elements.begin(), elements.end(),
                   [&](ValueView left, ValueView right) { return call.compare(left, right) < 0; });
  const auto are_equal = [&](ValueView left, ValueView right) { return call.compare(left, right) == 0; };
  elements.erase(std::unique(elements.begin(), elements.end(), are_equal), elements.end());
}

Value unite(const Call& call) {
  std::vector<Value> arrays(call.size());  // These values keep the elements alive.
  std::vector<ValueView> elements;
  std::size_t size = 0;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value& array = arrays[i] = call.nullish_or(Type::Array, i, ErrorCode::SetUnionOperandNotArray);
    if (array.is_nullish()) return Value::null();
    size += array.bytes().size();
    if (size > max_value_memory) {
      fail(ErrorCode::ExceededMemoryLimit, "the operands of $setUnion take more than {} bytes", max_value_memory);
    }
    elements.insert(elements.end(), array.as_array().begin(), array.as_array().end());
  }
  make_ordered_set(call, elements);
  return array_of(elements);
}

Value intersect(const Call& call) {
  Value common = array_of({});
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value array = call.nullish_or(Type::Array, i, ErrorCode::SetIntersectionOperandNotArray);
    if (array.is_nullish()) return Value::null();
    std::vector<ValueView> kept(common.as_array().begin(), common.as_array().end());
    std::vector<ValueView> other(array.as_array().begin(), array.as_array().end());
    make_ordered_set(call, other);
    // Of two equal elements, that of the smaller set is kept.
    if (i == 0 || other.size() < kept.size()) kept.swap(other);
    const auto is_less = [&](ValueView left, ValueView right) { return call.compare(left, right) < 0; };
    if (i > 0) {
      std::erase_if(
          kept, [&](ValueView element) { return !std::binary_search(other.begin(), other.end(), element, is_less); });
    }
    common = array_of(kept);
  }
  return common;
}

Value difference_of_sets(const Call& call) {
  const Value left = call[0];
  const Value right = call[1];
  if (left.is_nullish() || right.is_nullish()) return Value::null();
  call.require(Type::Array, left, ErrorCode::SetDifferenceFirstNotArray);
  call.require(Type::Array, right, ErrorCode::SetDifferenceSecondNotArray);
  KeySet seen = keys_of(call, right);
  Builder rest(Type::Array);
  for (const ValueView element : left.as_array()) {
    if (seen.insert(key_of(call, element)).second) rest.push(element);
  }
  return rest.finish_value();
}

KeySet operand_keys(const Call& call, std::size_t position, ErrorCode if_no_array) {
  const Value array = call[position];
  call.require(Type::Array, array, if_no_array);
  return keys_of(call, array);
}

Value are_equal(const Call& call) {
  const KeySet first = operand_keys(call, 0, ErrorCode::SetEqualsOperandNotArray);
  for (std::size_t i = 1; i < call.size(); ++i) {
    if (operand_keys(call, i, ErrorCode::SetEqualsOperandNotArray) != first) return Value(false);
  }
  return Value(true);
}

Value is_subset(const Call& call) {
  const KeySet part = operand_keys(call, 0, ErrorCode::SetIsSubsetFirstNotArray);
  const KeySet whole = operand_keys(call, 1, ErrorCode::SetIsSubsetSecondNotArray);
  return Value(std::all_of(part.begin(), part.end(), [&](const std::string& key) { return whole.contains(key); }));
}

std::any require_constant_arrays(const OperatorSpec& op, const Operands& operands, const CompileScope&) {
  for (const ExpressionPtr& operand : operands) {
    const Value* constant = operand->constant();
    if (constant != nullptr && !constant->is_array()) {
      fail(ErrorCode::SetEqualsConstantNotArray, "{} needs arrays", op.name);
    }
  }
  return {};
}

Value is_member(const Call& call) {
  const Value wanted = call[0];
  if (const auto* keys = call.prepared<KeySet>()) return Value(keys->contains(key_of(call, wanted)));
  const Value array = call[1];
  call.require(Type::Array, array, ErrorCode::InSecondOperandNotArray);
  return Value(std::any_of(array.as_array().begin(), array.as_array().end(),
                           [&](ValueView element) { return call.compare(element, wanted) == 0; }));
}

std::any hash_constant_members(const OperatorSpec&, const Operands& operands, const CompileScope& scope) {
  const Value* array = operands[1]->constant();
  if (array == nullptr || !array->is_array() || array->bytes().size() < least_bytes_to_hash) return {};
  KeySet keys;
  for (const ValueView element : array->as_array()) keys.insert(bson::sort_key(element, scope.collator.get()));
  return keys;
}

// One true element decides $anyElementTrue, and one false element decides $allElementsTrue.
template <bool decisive>
Value quantify(const Call& call) {
  const Value array = call[0];
  call.require(Type::Array, array,
               decisive ? ErrorCode::AnyElementTrueOperandNotArray : ErrorCode::AllElementsTrueOperandNotArray);
  for (const ValueView element : array.as_array()) {
    if (element.is_truthy() == decisive) return Value(decisive);
  }
  return Value(!decisive);
}

constexpr OperatorSpec set_table[] = {
    {"$setUnion", unite, any_count, Folding::Commutative},
    {"$setIntersection", intersect, any_count, Folding::Commutative},
    {"$setDifference", difference_of_sets, exactly(2)},
    {.name = "$setEquals",
     .evaluate = are_equal,
     .syntax = between(2, SIZE_MAX, ErrorCode::SetEqualsTooFewOperands),
     .prepare = require_constant_arrays},
    {"$setIsSubset", is_subset, exactly(2)},
    {.name = "$in", .evaluate = is_member, .syntax = exactly(2), .prepare = hash_constant_members},
    {"$anyElementTrue", quantify<true>},
    {"$allElementsTrue", quantify<false>},
};

}  // namespace

std::span<const OperatorSpec> set_operators() { return set_table; }

}  // namespace sheaf::query::expr
