#include "query/access/bounds/intervals.h"

#include <algorithm>
#include <cmath>

#include "engine/base/fail.h"
#include "engine/bson/json.h"

namespace sheaf::query {
namespace {

using bson::Type;
using bson::Value;

// The least value of each rank, in order.
const std::vector<Value>& least_values() {
  using namespace std::string_literals;
  static const std::vector<Value> values = {
      Value::borrow(bson::min_key),
      Value::borrow(bson::undefined),
      Value::null(),
      Value(std::nan("")),
      Value(""),
      Value(bson::Document()),
      Value::borrow(bson::ArrayView().as_value()),
      Value(bson::Binary{}),
      Value(bson::ObjectId{}),
      Value(false),
      Value(bson::Date{INT64_MIN}),
      Value(bson::Timestamp{}),
      Value(bson::Regex{}),
      Value(Type::DbPointer, "\1\0\0\0\0"s + std::string(sizeof(bson::ObjectId), 0)),
      Value(Type::Code, "\1\0\0\0\0"s),
      Value(Type::CodeWithScope, "\16\0\0\0\1\0\0\0\0\5\0\0\0\0"s),
      Value::borrow(bson::max_key),
  };
  return values;
}

// A place between values: just before or just after one.
struct Cut {
  const Value& value;
  bool after;
};

Cut start_of(const Interval& interval) { return {interval.low, !interval.includes_low}; }
Cut end_of(const Interval& interval) { return {interval.high, interval.includes_high}; }

bool precedes(Cut left, Cut right, const bson::Collator* collator) {
  const int order = bson::compare(left.value, right.value, collator);
  return order != 0 ? order < 0 : !left.after && right.after;
}

Interval between(Cut start, Cut end, const bson::Collator* collator) {
  return {.low = start.value,
          .high = end.value,
          .includes_low = !start.after,
          .includes_high = end.after,
          .is_point = bson::equal(start.value, end.value, collator)};
}

void add_between(Cut start, Cut end, Intervals& out, const bson::Collator* collator) {
  if (precedes(start, end, collator)) out.push_back(between(start, end, collator));
}

std::string bound_text(bson::ValueView value) {
  if (value.type() == Type::MinKey) return "MinKey";
  if (value.type() == Type::MaxKey) return "MaxKey";
  if (value.type() == Type::Double && std::isinf(value.as_double())) return value.as_double() < 0 ? "-inf.0" : "inf.0";
  return bson::describe(value);
}

}  // namespace

Interval Interval::everything() { return {.low = Value::borrow(bson::min_key), .high = Value::borrow(bson::max_key)}; }

Interval Interval::of_rank(bson::Rank rank) {
  const auto least =
      std::ranges::find(least_values(), rank, [](const Value& value) { return bson::rank_of(value.type()); });
  if (least->bytes().empty()) return point(*least);
  return {.low = *least, .high = *std::next(least), .includes_high = false};
}

std::string Interval::to_string(bool high_first) const {
  if (high_first) return Interval{high, low, includes_high, includes_low}.to_string(false);
  return fmt::format("{}{}, {}{}", includes_low ? '[' : '(', bound_text(low), bound_text(high),
                     includes_high ? ']' : ')');
}

Intervals normalize(Intervals intervals, const bson::Collator* collator) {
  std::ranges::sort(intervals, [&](const Interval& left, const Interval& right) {
    return precedes(start_of(left), start_of(right), collator);
  });
  Intervals merged;
  for (const Interval& next : intervals) {
    if (merged.empty() || precedes(end_of(merged.back()), start_of(next), collator)) {
      add_between(start_of(next), end_of(next), merged, collator);
    } else if (precedes(end_of(merged.back()), end_of(next), collator)) {
      merged.back() = between(start_of(merged.back()), end_of(next), collator);
    }
  }
  return merged;
}

Intervals intersect(const Intervals& left, const Intervals& right, const bson::Collator* collator) {
  Intervals common;
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    const Interval& starts_last = precedes(start_of(*a), start_of(*b), collator) ? *b : *a;
    auto& ends_first = precedes(end_of(*a), end_of(*b), collator) ? a : b;
    add_between(start_of(starts_last), end_of(*ends_first), common, collator);
    ++ends_first;
  }
  return common;
}

Intervals complement(const Intervals& intervals, const bson::Collator* collator) {
  const Interval all = Interval::everything();
  Intervals gaps;
  for (std::size_t gap = 0; gap <= intervals.size(); ++gap) {
    add_between(gap == 0 ? start_of(all) : end_of(intervals[gap - 1]),
                gap == intervals.size() ? end_of(all) : start_of(intervals[gap]), gaps, collator);
  }
  return gaps;
}

bool contains(const Intervals& intervals, bson::ValueView value, const bson::Collator* collator) {
  const Value wanted = Value::borrow(value);
  const Cut before{wanted, false};
  const auto found = std::ranges::partition_point(
      intervals, [&](const Interval& interval) { return !precedes(before, end_of(interval), collator); });
  return found != intervals.end() && !precedes(before, start_of(*found), collator);
}

bool are_points(const Intervals& intervals) { return std::ranges::all_of(intervals, &Interval::is_point); }

bool are_everything(const Intervals& intervals) {
  if (intervals.size() != 1) return false;
  const Interval& only = intervals[0];
  return only.low.type() == Type::MinKey && only.includes_low && only.high.type() == Type::MaxKey && only.includes_high;
}

}  // namespace sheaf::query
