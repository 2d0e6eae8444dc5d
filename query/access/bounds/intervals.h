#pragma once

#include <string>
#include <vector>

#include "engine/bson/order.h"
#include "engine/bson/value.h"

namespace sheaf::query {

// The values between two bounds, in MongoDB's order over all types.
struct Interval {
  static Interval point(const bson::Value& value) { return {.low = value, .high = value, .is_point = true}; }
  static Interval everything();
  static Interval of_rank(bson::Rank rank);

  std::string to_string(bool high_first) const;  // As explain shows it.

  bson::Value low;
  bson::Value high;
  bool includes_low = true;
  bool includes_high = true;
  bool is_point = false;
};

// Ascending, with no two overlapping and none empty. The functions below keep them so.
using Intervals = std::vector<Interval>;

// From intervals in any order, which may overlap or be empty.
Intervals normalize(Intervals intervals, const bson::Collator* collator);
Intervals intersect(const Intervals& left, const Intervals& right, const bson::Collator* collator);
Intervals complement(const Intervals& intervals, const bson::Collator* collator);

bool contains(const Intervals& intervals, bson::ValueView value, const bson::Collator* collator);
inline bool is_single_point(const Intervals& intervals) { return intervals.size() == 1 && intervals[0].is_point; }
bool are_points(const Intervals& intervals);
bool are_everything(const Intervals& intervals);

}  // namespace sheaf::query
