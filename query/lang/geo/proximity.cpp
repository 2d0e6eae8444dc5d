#include "query/lang/geo/proximity.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"

namespace sheaf::query::geo {
namespace {

double read_distance(bson::ValueView given, double otherwise) {
  if (given.is_missing()) return otherwise;
  if (given.is_number() && bson::to_double(given) >= 0) return bson::to_double(given);
  fail(ErrorCode::BadValue, "a distance is a number that is not negative, not {}", bson::describe(given));
}

}  // namespace

Proximity Proximity::read(bson::ValueView point, bool is_spherical, bson::ValueView least, bson::ValueView greatest) {
  Proximity near;
  if (point.is_document() && !leading_pair(point)) {
    near.unit_ = Unit::Metres;
    near.centre_ = read_geojson_point(point.as_document());
  } else {
    near.unit_ = is_spherical ? Unit::Radians : Unit::Flat;
    const bool has_third = leading_pair(point) && point.as_document().size() == 3;
    near.centre_ = has_third ? std::get<Position>(read_geometry(point, GeometryUse::Queried)) : read_pair(point);
    if (has_third) near.greatest_ = read_distance(bson::ArrayView(point.as_document())[2], 0);
    if (is_spherical && !near.centre_.is_on_sphere())
      fail(ErrorCode::BadValue, "{} is not a longitude and a latitude", bson::describe(point));
  }
  near.on_sphere_ = Vector::of(near.centre_);
  near.least_ = read_distance(least, 0);
  near.greatest_ = read_distance(greatest, near.greatest_);
  return near;
}

// Radians go by way of metres, which gives MongoDB's result to the last bit.
double Proximity::in_unit(double angle) const {
  const double metres = angle * earth_radius_metres;
  return unit_ == Unit::Metres ? metres : metres * (1 / earth_radius_metres);
}

std::optional<double> Proximity::distance_to(Position point) const {
  if (unit_ == Unit::Flat) return flat_distance(centre_, point);
  return point.is_on_sphere() ? std::optional(in_unit(on_sphere_.angle_to(Vector::of(point)))) : std::nullopt;
}

std::optional<double> Proximity::least_distance_in(const Rectangle& rectangle) const {
  double least = rectangle.least_distance(centre_);
  double greatest = rectangle.greatest_distance(centre_);
  if (unit_ != Unit::Flat) {
    const std::optional<Cap> bound = rectangle.bounding_cap();
    if (!bound) return std::nullopt;
    const double apart = on_sphere_.angle_to(bound->centre);
    least = in_unit(std::max(apart - bound->radius, 0.0));
    greatest = in_unit(apart + bound->radius);
  }
  return least <= greatest_ && greatest >= least_ ? std::optional(least) : std::nullopt;
}

std::optional<double> Proximity::distance_to_stored(bson::ValueView location) const {
  const std::optional<Geometry> geometry = try_read_geometry(location);
  if (!geometry) return std::nullopt;
  if (const auto* point = std::get_if<Position>(&*geometry)) return distance_to(*point);
  return unit_ == Unit::Flat ? std::nullopt : std::optional(in_unit(std::get<Shape>(*geometry).angle_to(on_sphere_)));
}

std::optional<Proximity::Nearest> Proximity::nearest_in(bson::DocumentView document, std::string_view path) const {
  std::optional<Nearest> nearest;
  const auto consider = [&](bson::ValueView location) {
    const std::optional<double> distance = distance_to_stored(location);
    if (distance && (!nearest || *distance < nearest->distance)) nearest = {*distance, location};
  };
  std::vector<bson::ValueView> values;
  collect_locations(document, path, values);
  for (const bson::ValueView value : values) {
    consider(value);
    for (const bson::ValueView element : value.is_array() ? value.as_array() : bson::ArrayView()) consider(element);
  }
  return nearest && is_in_range(nearest->distance) ? nearest : std::nullopt;
}

}  // namespace sheaf::query::geo
