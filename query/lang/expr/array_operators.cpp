#include <algorithm>

#include "engine/bson/number.h"
#include "query/lang/common/path.h"
#include "query/lang/expr/operator.h"

namespace sheaf::query::expr {
namespace {

std::vector<ValueView> elements_of(ValueView array) { return {array.as_array().begin(), array.as_array().end()}; }

std::int64_t length_of(ValueView array) { return static_cast<std::int64_t>(array.as_array().size()); }

std::int64_t length_of(const Call& call, const Value& array) {
  return static_cast<std::int64_t>(call.array_offsets().size_of(array));
}

std::int64_t int32_operand(const Call& call, ValueView operand, ErrorCode if_no_number, ErrorCode if_no_int32) {
  const std::optional<std::int32_t> number = exact_int32(operand);
  if (!number) call.refuse(operand.is_number() ? if_no_int32 : if_no_number, "a 32-bit integer", operand);
  return *number;
}

Value is_array(const Call& call) { return Value(call[0].is_array()); }

Value size(const Call& call) {
  const Value array = call[0];
  call.require(Type::Array, array, ErrorCode::SizeOperandNotArray);
  return Value::narrowest(length_of(call, array));
}

Value pick(const Call& call, const Value& array, ValueView index) {
  if (array.is_nullish() || index.is_nullish()) return Value::null();
  call.require(Type::Array, array, ErrorCode::ArrayElemAtInputNotArray);
  std::int64_t position =
      int32_operand(call, index, ErrorCode::ArrayElemAtIndexNotNumber, ErrorCode::ArrayElemAtIndexNotInt32);
  if (position < 0) position += length_of(call, array);
  return position < 0 ? Value() : array.part(*call.array_offsets().at(array, position));
}

Value element_at(const Call& call) {
  const Value array = call[0];
  return pick(call, array, call[1]);
}

template <std::int32_t position>
Value fixed_element(const Call& call) {
  return pick(call, call[0], Value(position));
}

Value slice(const Call& call) {
  const Value array = call[0];
  const Value second = call[1];
  if (array.is_nullish() || second.is_nullish()) return Value::null();
  call.require(Type::Array, array, ErrorCode::SliceInputInvalid);
  std::int64_t skip =
      int32_operand(call, second, ErrorCode::SliceSecondOperandNotNumber, ErrorCode::SliceSecondOperandNotInt32);
  std::int64_t take = std::abs(skip);
  if (call.has(2)) {
    const Value count = call[2];
    if (count.is_nullish()) return Value::null();
    take = int32_operand(call, count, ErrorCode::SliceCountNotNumber, ErrorCode::SliceCountNotInt32);
    if (take <= 0) call.refuse(ErrorCode::SliceCountNotPositive, "a positive count", count);
  } else if (skip > 0) {
    skip = 0;
  }
  if (skip < 0) skip += length_of(call, array);

  Builder part(Type::Array);
  auto element = call.array_offsets().at(array, std::max<std::int64_t>(skip, 0));
  for (; element != array.as_array().end() && take > 0; ++element, --take) part.push(*element);
  return part.finish_value();
}

Value concatenate(const Call& call) {
  Builder joined(Type::Array);
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value array = call.nullish_or(Type::Array, i, ErrorCode::ConcatArraysOperandNotArray);
    if (array.is_nullish()) return Value::null();
    if (joined.size() + array.bytes().size() > max_value_memory) {
      fail(ErrorCode::ExceededMemoryLimit, "$concatArrays would take more than {} bytes", max_value_memory);
    }
    joined.add_fields(array.as_document());
  }
  return joined.finish_value();
}

Value index_of(const Call& call) {
  const Value array = call.nullish_or(Type::Array, 0, ErrorCode::IndexOfArrayInputNotArray);
  if (array.is_nullish()) return Value::null();
  const std::size_t start = call.position_or(2, 0);
  const std::size_t end = call.position_or(3, SIZE_MAX);
  const Value wanted = call[1];
  std::size_t position = 0;
  for (const ValueView element : array.as_array()) {
    if (position == end) break;
    if (position >= start && call.compare(element, wanted) == 0) {
      return Value(static_cast<std::int32_t>(position));
    }
    ++position;
  }
  return Value(-1);
}

Value range(const Call& call) {
  constexpr std::size_t memory_per_element = 16;
  const std::int64_t start =
      int32_operand(call, call[0], ErrorCode::RangeStartNotNumber, ErrorCode::RangeStartNotInt32);
  const std::int64_t end = int32_operand(call, call[1], ErrorCode::RangeEndNotNumber, ErrorCode::RangeEndNotInt32);
  const std::int64_t step =
      int32_operand(call, call.operand_or(2, Value(1)), ErrorCode::RangeStepNotNumber, ErrorCode::RangeStepNotInt32);
  if (step == 0) fail(ErrorCode::RangeStepZero, "the step of $range cannot be 0");
  if ((end - start) / step >= static_cast<std::int64_t>(max_value_memory / memory_per_element)) {
    fail(ErrorCode::ExceededMemoryLimit, "$range would take more than {} bytes", max_value_memory);
  }
  Builder numbers(Type::Array);
  for (std::int64_t number = start; step > 0 ? number < end : number > end; number += step) {
    numbers.push(static_cast<std::int32_t>(number));
  }
  return numbers.finish_value();
}

Value reverse(const Call& call) {
  const Value array = call.nullish_or(Type::Array, 0, ErrorCode::ReverseArrayInputNotArray);
  if (array.is_nullish()) return Value::null();
  std::vector<ValueView> elements = elements_of(array);
  std::reverse(elements.begin(), elements.end());
  return array_of(elements);
}

// Unlike $sort, this takes an array at the end of a path as one value, and steps into one only by position.
ValueView sort_value_of(ValueView element, std::string_view path) {
  if (!element.is_document()) return bson::null;
  for (PathView rest(path); element.is_container(); rest = rest.tail()) {
    element = element.as_document()[rest.head()];
    if (rest.is_last()) return null_if_missing(element);
  }
  return bson::null;
}

Value sort_array(const Call& call) {
  const Value array = call.nullish_or(Type::Array, 0, ErrorCode::SortArrayInputNotArray);
  if (array.is_nullish()) return Value::null();
  const Value order = call[1];
  const auto compare = [&](ValueView left, ValueView right, ValueView direction) {
    return bson::to_double(direction) > 0 ? call.compare(left, right) : call.compare(right, left);
  };
  std::vector<ValueView> elements = elements_of(array);
  std::stable_sort(elements.begin(), elements.end(), [&](ValueView left, ValueView right) {
    if (order.is_number()) return compare(left, right, order) < 0;
    for (const auto [path, direction] : order.as_document()) {
      const int result = compare(sort_value_of(left, path), sort_value_of(right, path), direction);
      if (result != 0) return result < 0;
    }
    return false;
  });
  return array_of(elements);
}

Operands parse_sort_array(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {{"input", ErrorCode::SortArrayMissingInput},
                                             {"sortBy", ErrorCode::SortArrayMissingSortBy}};
  const std::vector<ValueView> fields = match_parameters(
      op.name, named(parameters, ErrorCode::SortArrayArgumentNotDocument, ErrorCode::SortArrayUnknownParameter),
      argument);
  const auto is_direction = [](ValueView value) { return value.is_number() && std::abs(bson::to_double(value)) == 1; };
  const ValueView order = fields[1];
  bool is_valid = is_direction(order);
  if (order.is_document() && !order.as_document().empty()) {
    is_valid = std::all_of(order.as_document().begin(), order.as_document().end(), [&](bson::Field field) {
      return is_direction(field.value) && ("." + std::string(field.name) + ".").find("..") == std::string::npos;
    });
  }
  if (!is_valid) {
    fail(order.is_document() ? ErrorCode::SortArrayPatternInvalid
         : order.is_number() ? ErrorCode::SortArrayDirectionInvalid
                             : ErrorCode::SortArraySortByWrongType,
         "the sortBy of $sortArray must be 1, -1, or a document of paths with those directions");
  }
  return {parse_expression(fields[0], scope), make_constant(Value::borrow(order))};
}

// The operands are the array of inputs, whether to run to the longest of them, and the array of defaults.
Value zip(const Call& call) {
  const Value inputs = call[0];
  std::vector<bson::ArrayView::Iterator> cursors;
  std::int64_t shortest = INT64_MAX;
  std::int64_t longest = 0;
  for (const ValueView input : inputs.as_array()) {
    if (input.is_nullish()) return Value::null();
    call.require(Type::Array, input, ErrorCode::ZipInputNotArray);
    cursors.push_back(input.as_array().begin());
    shortest = std::min(shortest, length_of(input));
    longest = std::max(longest, length_of(input));
  }
  const Value defaults = call.operand_or(2, {});
  const std::vector<ValueView> fillers = call.has(2) ? elements_of(defaults) : std::vector(cursors.size(), bson::null);

  Builder rows(Type::Array);
  for (std::int64_t left = call[1].as_bool() ? longest : shortest; left > 0; --left) {
    call.poll(cursors.size());
    rows.open_array();
    for (std::size_t i = 0; i < cursors.size(); ++i) {
      const bool has_ended = cursors[i] == bson::ArrayView::Iterator();
      rows.push(has_ended ? fillers[i] : *cursors[i]);
      if (!has_ended) ++cursors[i];
    }
    rows.close();
  }
  return finish_nested(rows);
}

Operands parse_zip(const OperatorSpec& op, ValueView argument, CompileScope& scope) {
  static constexpr Parameter parameters[] = {
      {"inputs", ErrorCode::ZipMissingInputs}, {"useLongestLength"}, {"defaults"}};
  const std::vector<ValueView> fields = match_parameters(
      op.name, named(parameters, ErrorCode::ZipArgumentNotDocument, ErrorCode::ZipUnknownParameter), argument);
  const ValueView inputs = fields[0];
  const ValueView defaults = fields[2];
  if (!inputs.is_array()) fail(ErrorCode::ZipInputsNotArray, "the inputs of $zip must be an array of expressions");
  if (!defaults.is_missing() && !defaults.is_array()) {
    fail(ErrorCode::ZipDefaultsNotArray, "the defaults of $zip must be an array");
  }
  if (!fields[1].is_missing() && !fields[1].is_bool()) {
    fail(ErrorCode::ZipUseLongestLengthNotBool, "useLongestLength must be true or false");
  }
  if (inputs.as_array().empty()) fail(ErrorCode::ZipMissingInputs, "$zip needs at least one input");
  const bool has_defaults = defaults.is_array() && !defaults.as_array().empty();
  if (has_defaults && !fields[1].is_truthy()) {
    fail(ErrorCode::ZipDefaultsWithoutLongestLength, "the defaults of $zip need useLongestLength");
  }
  if (has_defaults && length_of(defaults) != length_of(inputs)) {
    fail(ErrorCode::ZipDefaultsWrongLength, "$zip needs as many defaults as inputs");
  }
  return {parse_expression(inputs, scope), make_constant(Value(fields[1].is_truthy())),
          has_defaults ? parse_expression(defaults, scope) : nullptr};
}

constexpr OperatorSpec array_table[] = {
    {"$isArray", is_array},
    {"$size", size},
    {"$arrayElemAt", element_at, exactly(2)},
    {"$first", fixed_element<0>},
    {"$last", fixed_element<-1>},
    {"$slice", slice, between(2, 3)},
    {"$concatArrays", concatenate, any_count, Folding::Associative},
    {"$indexOfArray", index_of, between(2, 4)},
    {"$range", range, between(2, 3)},
    {"$reverseArray", reverse},
    {.name = "$sortArray", .evaluate = sort_array, .parse = parse_sort_array},
    {.name = "$zip", .evaluate = zip, .folding = Folding::Never, .parse = parse_zip},
};

}  // namespace

std::span<const OperatorSpec> array_operators() { return array_table; }

}  // namespace sheaf::query::expr
