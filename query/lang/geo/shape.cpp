#include "query/lang/geo/shape.h"

#include <algorithm>

namespace sheaf::query::geo {
namespace {

// Whether a ring encloses a point follows from whether it encloses this one, and how often it crosses the way between
// them. Any point will do that no ring passes through, and no data has these coordinates.
const Vector landmark = Vector{0.0117310957413, -0.0193752211467, -1}.unit();

// The triangles from the landmark's antipode to each arc add up to the side of the ring that lacks the landmark. Their
// sum is positive if that is the left side.
bool encloses_landmark(std::span<const Vector> ring, bool lies_to_the_left) {
  const Vector apex = landmark * -1;
  double area = 0;
  for (std::size_t at = 1; at < ring.size(); ++at) {
    const Vector& from = ring[at - 1];
    const Vector& to = ring[at];
    area += 2 * std::atan2(apex.dot(from.cross(to - from)), 1 + apex.dot(from) + apex.dot(to) + from.dot(to));
  }
  // The margin decides for a ring that is a great circle.
  return lies_to_the_left ? area < 0 : std::abs(area) > 2 * std::numbers::pi + (area > 0 ? 1e-9 : -1e-9);
}

// A place along a curve through space that mostly keeps neighbours together.
std::uint64_t place_on_curve(const Vector& point) {
  constexpr int bits = 21;
  std::uint64_t place = 0;
  for (int bit = bits - 1; bit >= 0; --bit) {
    for (const double coordinate : {point.x, point.y, point.z}) {
      place = place << 1 | (static_cast<std::uint64_t>((coordinate + 1.5) * (1 << bits) / 3) >> bit & 1);
    }
  }
  return place;
}

void sort_by_place(std::vector<Part>& parts) {
  const auto place_of_chain = [](const std::vector<Vector>& chain) { return place_on_curve(chain[0]); };
  for (Part& part : parts) std::ranges::sort(std::span(part.chains).subspan(1), {}, place_of_chain);
  std::ranges::sort(parts, {}, [&](const Part& part) { return place_of_chain(part.chains[0]); });
}

void keep_odd_ones(Shape::Positions& positions) {
  std::ranges::sort(positions);
  std::size_t kept = 0;
  for (const std::uint32_t position : positions) {
    if (kept > 0 && positions[kept - 1] == position) {
      --kept;
    } else {
      positions[kept++] = position;
    }
  }
  positions.resize(kept);
}

}  // namespace

Shape::Shape(std::vector<Part> parts) {
  sort_by_place(parts);
  std::vector<Arc> arcs;
  for (const Part& part : parts) {
    const auto number = static_cast<std::uint32_t>(first_chains_.size());
    first_chains_.push_back(chains_.size());
    has_polygon_ = has_polygon_ || part.kind == Part::Kind::Polygon;
    for (const std::vector<Vector>& vertices : part.chains) {
      const auto chain = static_cast<std::uint32_t>(chains_.size());
      const std::size_t first = arcs.size();
      if (part.kind == Part::Kind::Point) arcs.emplace_back(vertices[0], vertices[0], chain);
      for (std::size_t at = 1; at < vertices.size(); ++at) arcs.emplace_back(vertices[at - 1], vertices[at], chain);
      chains_.push_back({part.kind, number, {first, arcs.size()}});
      if (part.kind == Part::Kind::Polygon && encloses_landmark(vertices, part.lies_to_the_left))
        rings_around_landmark_.push_back(chain);
    }
  }
  first_chains_.push_back(chains_.size());
  tree_.emplace(std::move(arcs));
}

std::span<const Shape::Chain> Shape::chains_of(Parts parts) const {
  return std::span(chains_).subspan(first_chains_[parts.first], first_chains_[parts.end] - first_chains_[parts.first]);
}

Shape::Place Shape::locate(const Vector& point, Parts parts) const {
  if (!has_polygon_) return Place::Outside;
  const bool is_on_ring = tree_->any(
      arcs_of(parts), [&](const Hull& hull) { return hull.least_distance(point) <= touching_angle; },
      [&](const Arc& arc) { return chain_of(arc).kind == Part::Kind::Polygon && arc.touches(point); });
  if (is_on_ring) return Place::Boundary;
  const auto is_among_parts = [&](std::uint32_t part) { return part >= parts.first && part < parts.end; };
  return std::ranges::any_of(polygons_around(point), is_among_parts) ? Place::Inside : Place::Outside;
}

// A vertex counts as lying on one side of the way even if it lies on it, so the two arcs that share it agree.
Shape::Positions Shape::rings_around(const Vector& point) const {
  Positions rings = rings_around_landmark_;
  if (!has_polygon_) return rings;
  const Arc way(landmark, point);
  tree_->any_near(tree_->all(), Hull({&way, 1}), [&](const Arc& arc) {
    if ((way.normal.dot(arc.from) > 0) == (way.normal.dot(arc.to) > 0) || chain_of(arc).kind != Part::Kind::Polygon)
      return false;
    const Vector meeting = arc.meeting_with(way.normal);
    if (way.normal.cross(way.from).dot(meeting) > 0 && way.to.cross(way.normal).dot(meeting) > 0)
      rings.push_back(arc.chain);
    return false;
  });
  keep_odd_ones(rings);
  return rings;
}

Shape::Positions Shape::polygons_around(const Vector& point) const {
  Positions found = rings_around(point);
  for (std::uint32_t& position : found) position = chains_[position].part;
  keep_odd_ones(found);
  return found;
}

bool Shape::enters(const Cap& cap) const {
  if (cap.radius >= std::numbers::pi) return true;
  const double reach = 2 * std::sin(cap.radius / 2);
  return tree_->any(
      tree_->all(), [&](const Hull& hull) { return hull.least_distance(cap.centre) <= reach; },
      [&](const Arc& arc) { return (arc.closest_to(cap.centre) - cap.centre).length() <= reach; });
}

double Shape::angle_to(const Vector& point) const {
  return polygons_around(point).empty() ? point.angle_to(tree_->closest_to(point)) : 0;
}

}  // namespace sheaf::query::geo
