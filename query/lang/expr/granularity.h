#pragma once

#include <string_view>
#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

// A series of preferred numbers, to which $bucketAuto rounds its boundaries.
class Granularity {
 public:
  explicit Granularity(std::string_view name);  // Throws if there is no such series.

  static void check(bson::ValueView number);  // Throws unless it is a number from 0 up.

  // The nearest member that is strictly above or below such a number. Zero stays zero.
  bson::Value round_up(bson::ValueView number) const { return round(number, true); }
  bson::Value round_down(bson::ValueView number) const { return round(number, false); }

 private:
  bson::Value round(bson::ValueView number, bool upward) const;

  std::vector<double> decade_;  // Empty for the powers of two.
};

}  // namespace sheaf::query
