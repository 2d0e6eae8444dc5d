#include "query/lang/geo/region.h"

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/geo/relations.h"

namespace sheaf::query::geo {
namespace {

using bson::ValueView;
using RegionPtr = std::unique_ptr<const Region>;

bool are_apart(const Rectangle& left, const Rectangle& right) {
  return left.high.x < right.low.x || right.high.x < left.low.x || left.high.y < right.low.y ||
         right.high.y < left.low.y;
}

Rectangle spanned_by(Position a, Position b) {
  return {{std::min(a.x, b.x), std::min(a.y, b.y)}, {std::max(a.x, b.x), std::max(a.y, b.y)}};
}

class FlatBox final : public Region {
 public:
  explicit FlatBox(Rectangle box) : box_(box) {}

  bool accepts(Position point) const override { return box_.holds(point); }

  Overlap overlap(const Rectangle& rectangle) const override {
    if (are_apart(box_, rectangle)) return Overlap::None;
    return box_.holds(rectangle.low) && box_.holds(rectangle.high) ? Overlap::Whole : Overlap::Part;
  }

 private:
  Rectangle box_;
};

class FlatCircle final : public Region {
 public:
  FlatCircle(Position centre, double radius) : centre_(centre), radius_(radius) {}

  bool accepts(Position point) const override { return flat_distance(centre_, point) <= radius_; }

  Overlap overlap(const Rectangle& rectangle) const override {
    if (rectangle.least_distance(centre_) > radius_) return Overlap::None;
    return rectangle.greatest_distance(centre_) <= radius_ ? Overlap::Whole : Overlap::Part;
  }

 private:
  Position centre_;
  double radius_;
};

// Its edges may cross. A point is inside if a ray from it crosses an odd number of them.
class FlatPolygon final : public Region {
 public:
  explicit FlatPolygon(std::vector<Position> vertices) : vertices_(std::move(vertices)) {}

  bool accepts(Position point) const override {
    bool is_inside = false;
    for (Position from = vertices_.back(); const Position to : vertices_) {
      const double side = side_of(point, from, to);
      if (side == 0 && spanned_by(from, to).holds(point)) return true;
      if ((from.y > point.y) != (to.y > point.y) && (side > 0) == (to.y > from.y)) is_inside = !is_inside;
      from = to;
    }
    return is_inside;
  }

  Overlap overlap(const Rectangle& rectangle) const override {
    const auto [low, high] = rectangle;
    for (Position from = vertices_.back(); const Position to : vertices_) {
      const auto [least, most] = std::minmax({side_of(low, from, to), side_of(high, from, to),
                                              side_of({low.x, high.y}, from, to), side_of({high.x, low.y}, from, to)});
      if (least <= 0 && most >= 0 && !are_apart(spanned_by(from, to), rectangle)) return Overlap::Part;
      from = to;
    }
    return accepts(low) ? Overlap::Whole : Overlap::None;
  }

 private:
  // Positive to the left.
  static double side_of(Position point, Position from, Position to) {
    return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
  }

  std::vector<Position> vertices_;
};

class SphericalCircle final : public Region {
 public:
  explicit SphericalCircle(const Cap& cap) : cap_(cap) {}

  bool accepts(Position point) const override {
    return point.is_on_sphere() && cap_.centre.angle_to(Vector::of(point)) <= cap_.radius;
  }
  bool accepts_shape(const Shape& shape) const override { return contains(cap_, shape); }

  Overlap overlap(const Rectangle& rectangle) const override {
    const std::optional<Cap> bound = rectangle.bounding_cap();
    if (!bound) return Overlap::None;
    const double apart = cap_.centre.angle_to(bound->centre);
    if (apart > cap_.radius + bound->radius) return Overlap::None;
    return apart + bound->radius <= cap_.radius ? Overlap::Whole : Overlap::Part;
  }

 private:
  Cap cap_;
};

class WithinShape final : public Region {
 public:
  explicit WithinShape(Shape shape) : shape_(std::move(shape)) {}

  bool accepts(Position point) const override {
    return point.is_on_sphere() && shape_.locate(Vector::of(point), shape_.all()) != Shape::Place::Outside;
  }
  bool accepts_shape(const Shape& shape) const override { return contains(shape_, shape); }
  Overlap overlap(const Rectangle& rectangle) const override { return overlap_of(shape_, rectangle); }

 private:
  Shape shape_;
};

class IntersectingShape final : public Region {
 public:
  explicit IntersectingShape(Shape shape) : shape_(std::move(shape)) {}

  bool accepts(Position point) const override { return point.is_on_sphere() && intersects(shape_, Vector::of(point)); }
  bool accepts_shape(const Shape& shape) const override { return intersects(shape, shape_); }
  Overlap overlap(const Rectangle& rectangle) const override { return overlap_of(shape_, rectangle); }

 private:
  Shape shape_;
};

bson::Field read_specifier(ValueView argument) {
  if (argument.is_document() && argument.as_document().size() == 1 &&
      argument.as_document().front().value.is_container())
    return argument.as_document().front();
  fail(ErrorCode::BadValue, "a geospatial operator takes one shape, such as {{$geometry: {{...}}}}, not {}",
       bson::describe(argument));
}

Vector vector_on_sphere(Position position) {
  if (position.is_on_sphere()) return Vector::of(position);
  fail(ErrorCode::BadValue, "[{}, {}] is not a longitude and a latitude", position.x, position.y);
}

Shape read_shape(ValueView value) {
  Geometry geometry = read_geometry(value, GeometryUse::Queried);
  if (const auto* point = std::get_if<Position>(&geometry))
    return Shape({{Part::Kind::Point, {{vector_on_sphere(*point)}}}});
  return std::get<Shape>(std::move(geometry));
}

RegionPtr read_circle(std::string_view name, bson::ArrayView values) {
  const Position centre = read_pair(values[0]);
  const double radius = values[1].is_number() ? bson::to_double(values[1]) : -1;
  const bool has_radius = radius >= 0;
  if (!has_radius || values.size() > 2)
    fail(ErrorCode::BadValue, "{} takes a point and a radius that is not negative", name);
  if (name == "$center") return std::make_unique<FlatCircle>(centre, radius);
  return std::make_unique<SphericalCircle>(Cap{vector_on_sphere(centre), radius});
}

RegionPtr read_flat_polygon(bson::ArrayView values) {
  if (values.size() < 3) fail(ErrorCode::BadValue, "$polygon needs three points");
  if (values.size() > max_vertices) fail(ErrorCode::Overflow, "a shape may have {} vertices", max_vertices);
  std::vector<Position> vertices;
  for (const ValueView vertex : values) vertices.push_back(read_pair(vertex));
  return std::make_unique<FlatPolygon>(std::move(vertices));
}

}  // namespace

Overlap overlap_of(const Shape& shape, const Rectangle& rectangle) {
  const std::optional<Cap> bound = rectangle.bounding_cap();
  if (!bound) return Overlap::None;
  if (shape.enters(*bound)) return Overlap::Part;
  return shape.polygons_around(bound->centre).empty() ? Overlap::None : Overlap::Whole;
}

RegionPtr Region::within(ValueView argument) {
  const auto [name, value] = read_specifier(argument);
  const bson::ArrayView values(value.as_document());
  if (name == "$box") return std::make_unique<FlatBox>(spanned_by(read_pair(values[0]), read_pair(values[1])));
  if (name == "$center" || name == "$centerSphere") return read_circle(name, values);
  if (name == "$polygon") return read_flat_polygon(values);
  if (name != "$geometry")
    fail(ErrorCode::BadValue, "$geoWithin takes $geometry, $box, $polygon, $center or $centerSphere, not '{}'", name);
  Shape shape = read_shape(value);
  if (!shape.has_polygon()) fail(ErrorCode::BadValue, "$geoWithin needs a geometry with a polygon");
  return std::make_unique<WithinShape>(std::move(shape));
}

RegionPtr Region::intersecting(ValueView argument) {
  const auto [name, value] = read_specifier(argument);
  if (name != "$geometry") fail(ErrorCode::BadValue, "$geoIntersects takes $geometry, not '{}'", name);
  return std::make_unique<IntersectingShape>(read_shape(value));
}

}  // namespace sheaf::query::geo
