#pragma once

#include <cstdint>

#include "query/lang/geo/coordinates.h"

namespace sheaf::query::geo {

// The shorter way between two points along their great circle. They may be the same point.
struct Arc {
  Arc(const Vector& from, const Vector& to, std::uint32_t chain = 0);

  Vector closest_to(const Vector& point) const;
  bool touches(const Vector& point) const { return (closest_to(point) - point).length() <= touching_angle; }
  bool touches(const Arc& other) const;

  // Whether each has its ends on different sides of the other. To end on the other is not to cross it.
  bool crosses(const Arc& other) const;

  // Where the arc meets a great circle that has its ends on different sides.
  Vector meeting_with(const Vector& other_normal) const;

  double bulge() const;  // How far its middle lies from the straight line between its ends.

  Vector from;
  Vector to;
  Vector normal;        // Of its plane, pointing left. Zero if the arc is too short to have one.
  std::uint32_t chain;  // The point, line or ring of a Shape that it belongs to.
};

}  // namespace sheaf::query::geo
