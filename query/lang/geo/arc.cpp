#include "query/lang/geo/arc.h"

#include <algorithm>

namespace sheaf::query::geo {
namespace {

// Well above the rounding error in a coordinate of a unit vector.
constexpr double rounding_margin = 1e-14;

int side_of(const Vector& point, const Vector& normal) {
  const double height = normal.dot(point);
  return static_cast<int>(height > rounding_margin) - static_cast<int>(height < -rounding_margin);
}

}  // namespace

// The sum and the difference are at right angles, so their product is accurate however short the arc is.
Arc::Arc(const Vector& from, const Vector& to, std::uint32_t chain)
    : from(from),
      to(to),
      normal((to - from).length() < rounding_margin ? Vector() : (from + to).cross(to - from).unit()),
      chain(chain) {}

Vector Arc::closest_to(const Vector& point) const {
  if (normal.cross(from).dot(point) > 0 && to.cross(normal).dot(point) > 0)
    return (point - normal * normal.dot(point)).unit();
  return (from - point).dot(from - point) <= (to - point).dot(to - point) ? from : to;
}

bool Arc::touches(const Arc& other) const {
  return crosses(other) || touches(other.from) || touches(other.to) || other.touches(from) || other.touches(to);
}

// Two great circles meet twice. The signs agree like this only if both arcs hold the same of the two points.
bool Arc::crosses(const Arc& other) const {
  const int side = side_of(other.to, normal);
  return side != 0 && side_of(other.from, normal) == -side && side_of(from, other.normal) == side &&
         side_of(to, other.normal) == -side;
}

Vector Arc::meeting_with(const Vector& other_normal) const {
  return (from * std::abs(other_normal.dot(to)) + to * std::abs(other_normal.dot(from))).unit();
}

double Arc::bulge() const { return std::max(1 - (from + to).length() / 2, 0.0) + rounding_margin; }

}  // namespace sheaf::query::geo
