#pragma once

#include <memory>

#include "query/lang/geo/geometry.h"

namespace sheaf::query::geo {

enum class Overlap { None, Part, Whole };

// How much of a rectangle a shape covers. Part is always a safe answer, and the others are certain.
Overlap overlap_of(const Shape& shape, const Rectangle& rectangle);

// The locations that $geoWithin or $geoIntersects asks for. Immutable.
class Region {
 public:
  // Both take the operator's argument, such as {$box: ...}, and throw BadValue if it is not valid.
  static std::unique_ptr<const Region> within(bson::ValueView argument);
  static std::unique_ptr<const Region> intersecting(bson::ValueView argument);

  virtual ~Region() = default;

  virtual bool accepts(Position point) const = 0;
  virtual bool accepts_shape(const Shape& /*shape*/) const { return false; }  // A flat region accepts only points.

  // Every location that it accepts has a point in a rectangle for which this is not None.
  virtual Overlap overlap(const Rectangle& rectangle) const = 0;
};

}  // namespace sheaf::query::geo
