#pragma once

#include <string_view>
#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

// A series of preferred numbers, to which $bucketAuto rounds its boundaries.
class Granularity {
 public:
  explicit Granularity(std::string_view name);  // Throws if there is no such series.

  static void check(bson::ValueView number);  // Throws unless the value is a number from 0 up.

  // Both return the nearest member of the series that is strictly above or below a checked number. Zero stays zero.
  bson::Value round_up(bson::ValueView number) const { return round(number, true); }
  bson::Value round_down(bson::ValueView number) const { return round(number, false); }

 private:
  bson::Value round(bson::ValueView number, bool upward) const;

  std::vector<double> decade_;  // One decade of the series. It is empty for the powers of two.
};

}  // namespace sheaf::query
