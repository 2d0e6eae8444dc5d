#pragma once

#include <limits>

#include "query/lang/geo/geometry.h"

namespace sheaf::query::geo {

// What $near asks for: the locations within a range of distances from a point, nearest first.
class Proximity {
 public:
  enum class Unit { Flat, Radians, Metres };

  struct Nearest {
    double distance = 0;
    bson::ValueView location;
  };

  // `point` is a GeoJSON point, which measures in metres, or a pair, which may have the greatest distance as a third
  // number. The two distances may be missing. Throws BadValue if any of them is not valid.
  static Proximity read(bson::ValueView point, bool is_spherical, bson::ValueView least, bson::ValueView greatest);

  Unit unit() const { return unit_; }
  Position centre() const { return centre_; }
  bool is_in_range(double distance) const { return distance >= least_ && distance <= greatest_; }

  std::optional<double> distance_to(Position point) const;  // Nothing if it has none in this unit.

  // No more than the distance of any location in the rectangle. Nothing if none of them can be in range.
  std::optional<double> least_distance_in(const Rectangle& rectangle) const;

  // The nearest of a document's locations, if that one is in range.
  std::optional<Nearest> nearest_in(bson::DocumentView document, std::string_view path) const;

 private:
  std::optional<double> distance_to_stored(bson::ValueView location) const;
  double in_unit(double angle) const;

  Unit unit_ = Unit::Flat;
  Position centre_;
  Vector on_sphere_;
  double least_ = 0;
  double greatest_ = std::numeric_limits<double>::infinity();
};

}  // namespace sheaf::query::geo
