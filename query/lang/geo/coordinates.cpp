#include "query/lang/geo/coordinates.h"

#include <algorithm>

namespace sheaf::query::geo {

Vector Vector::of(Position position) {
  const double longitude = position.x * (std::numbers::pi / 180);
  const double latitude = position.y * (std::numbers::pi / 180);
  return {std::cos(longitude) * std::cos(latitude), std::sin(longitude) * std::cos(latitude), std::sin(latitude)};
}

double Rectangle::least_distance(Position from) const {
  return flat_distance(from, {std::clamp(from.x, low.x, high.x), std::clamp(from.y, low.y, high.y)});
}

double Rectangle::greatest_distance(Position from) const {
  return flat_distance(
      from, {from.x - low.x > high.x - from.x ? low.x : high.x, from.y - low.y > high.y - from.y ? low.y : high.y});
}

// The margin also keeps a vertex at a corner from lying exactly on the rim, where rounding would decide its cells.
std::optional<Cap> Rectangle::bounding_cap() const {
  const Position first{std::max(low.x, -180.0), std::max(low.y, -90.0)};
  const Position last{std::min(high.x, 180.0), std::min(high.y, 90.0)};
  if (first.x > last.x || first.y > last.y) return std::nullopt;
  const Vector centre = Vector::of({(first.x + last.x) / 2, (first.y + last.y) / 2});
  if (last.x - first.x > 180) return Cap{centre, std::numbers::pi};
  const double to_corner = std::max(centre.angle_to(Vector::of(first)), centre.angle_to(Vector::of(last)));
  return Cap{centre, to_corner * 1.0009 + 2 * touching_angle};
}

}  // namespace sheaf::query::geo
