#include "query/lang/geo/polygon_check.h"

#include <algorithm>
#include <tuple>

#include "engine/base/fail.h"

namespace sheaf::query::geo {
namespace {

[[noreturn]] void fail_at(const Vector& point, std::string_view fault) {
  constexpr double degrees = 180 / std::numbers::pi;
  fail(ErrorCode::BadValue, "{} near [{:.9g}, {:.9g}]", fault, std::atan2(point.y, point.x) * degrees,
       std::asin(std::clamp(point.z, -1.0, 1.0)) * degrees);
}

void check_vertices(std::span<const Arc> ring) {
  std::vector<Vector> vertices;
  vertices.reserve(ring.size());
  for (const Arc& arc : ring) vertices.push_back(arc.from);
  std::ranges::sort(vertices, {}, [](const Vector& vertex) { return std::tuple(vertex.x, vertex.y, vertex.z); });
  const auto repeated = std::ranges::adjacent_find(vertices);
  if (repeated != vertices.end()) fail_at(*repeated, "a polygon's ring passes a vertex twice");
}

void check_edges(const Shape& shape, ArcTree::Run polygon) {
  for (std::size_t at = polygon.first; at < polygon.end; ++at) {
    const Arc& arc = shape.tree().arcs()[at];
    shape.tree().any_near({at + 1, polygon.end}, Hull({&arc, 1}), [&](const Arc& other) {
      if (arc.crosses(other)) fail_at(arc.meeting_with(other.normal), "two edges of a polygon cross");
      const bool is_same_edge =
          (arc.from == other.from && arc.to == other.to) || (arc.from == other.to && arc.to == other.from);
      if (is_same_edge) fail_at(arc.from, "two rings of a polygon share an edge");
      return false;
    });
  }
}

// No rings cross, so one point of a hole tells where all of it is.
void check_hole(const Shape& shape, const Arc& on_hole, std::uint32_t outer_ring, std::size_t ring_count) {
  const Vector point = (on_hole.from + on_hole.to).unit();
  bool is_inside = false;
  for (const std::uint32_t ring : shape.rings_around(point)) {
    is_inside = is_inside || ring == outer_ring;
    if (ring > outer_ring && ring < outer_ring + ring_count && ring != on_hole.chain)
      fail_at(point, "a polygon's hole lies inside another");
  }
  if (!is_inside) fail_at(point, "a polygon's hole lies outside its first ring");
}

}  // namespace

void check_polygons(const Shape& shape) {
  const std::span<const Arc> arcs = shape.tree().arcs();
  for (std::size_t part = 0; part < shape.all().end; ++part) {
    const std::span<const Shape::Chain> rings = shape.chains_of({part, part + 1});
    if (rings[0].kind != Part::Kind::Polygon) continue;
    for (const Shape::Chain& ring : rings)
      check_vertices(arcs.subspan(ring.arcs.first, ring.arcs.end - ring.arcs.first));
    check_edges(shape, shape.arcs_of({part, part + 1}));
    for (const Shape::Chain& hole : rings.subspan(1))
      check_hole(shape, arcs[hole.arcs.first], arcs[rings[0].arcs.first].chain, rings.size());
  }
}

}  // namespace sheaf::query::geo
