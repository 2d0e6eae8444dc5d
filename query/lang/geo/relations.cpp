#include "query/lang/geo/relations.h"

#include <algorithm>

namespace sheaf::query::geo {
namespace {

using Place = Shape::Place;

struct Selection {
  const Shape& shape;
  Shape::Parts parts;
};

// A stretch of a chain that lies wholly inside some polygons, wholly outside them or wholly on their rings.
struct Piece {
  Part::Kind kind;
  Place place;
  Vector middle;
  Vector normal;
};

// The points at which `arc` meets the rings, with its own ends and in its order. None if it does not meet them.
std::vector<Vector> cut_points(const Arc& arc, const Selection& polygons) {
  std::vector<Vector> cuts;
  polygons.shape.tree().any_near(polygons.shape.arcs_of(polygons.parts), Hull({&arc, 1}), [&](const Arc& other) {
    if (polygons.shape.chain_of(other).kind != Part::Kind::Polygon || !arc.touches(other)) return false;
    if (cuts.empty()) cuts = {arc.from, arc.to};
    if (arc.crosses(other)) cuts.push_back(arc.meeting_with(other.normal));
    for (const Vector& end : {other.from, other.to}) {
      if (arc.touches(end)) cuts.push_back(end);
    }
    return false;
  });
  std::ranges::sort(cuts, {}, [&](const Vector& cut) { return (cut - arc.from).length(); });
  return cuts;
}

// A chain changes its place only where it meets a ring. So its first vertex and the arcs that meet one show every place
// that it is in.
template <class Test>
bool any_piece(const Selection& walked, const Selection& polygons, const Test& is_sought) {
  if (!polygons.shape.has_polygon()) return false;
  const ArcTree& tree = walked.shape.tree();
  for (const Shape::Chain& chain : walked.shape.chains_of(walked.parts)) {
    const Vector& start = tree.arcs()[chain.arcs.first].from;
    const Place place = polygons.shape.locate(start, polygons.parts);
    if ((place != Place::Boundary || chain.kind == Part::Kind::Point) && is_sought(Piece{chain.kind, place, start}))
      return true;
  }
  return tree.any_near(walked.shape.arcs_of(walked.parts), polygons.shape.tree().hull(), [&](const Arc& arc) {
    const std::vector<Vector> cuts = cut_points(arc, polygons);
    for (std::size_t at = 1; at < cuts.size(); ++at) {
      if ((cuts[at] - cuts[at - 1]).length() <= 4 * touching_angle) continue;
      const Vector middle = (cuts[at] + cuts[at - 1]).unit();
      if (is_sought(Piece{walked.shape.chain_of(arc).kind, polygons.shape.locate(middle, polygons.parts), middle,
                          arc.normal}))
        return true;
    }
    return false;
  });
}

// Where two rings run together, what counts is whether their polygons lie on the same side.
bool is_covered(const Piece& piece, const Selection& walked, const Selection& polygons) {
  if (piece.place != Place::Boundary || piece.kind != Part::Kind::Polygon) return piece.place != Place::Outside;
  const Vector beside = (piece.middle + piece.normal * (8 * touching_angle)).unit();
  return walked.shape.locate(beside, walked.parts) == polygons.shape.locate(beside, polygons.parts);
}

bool reaches_into(const Selection& walked, const Selection& polygons) {
  return any_piece(walked, polygons, [&](const Piece& piece) { return is_covered(piece, walked, polygons); });
}

bool have_touching_lines_or_points(const Shape& left, const Shape& right) {
  return left.tree().any_near(left.tree().all(), right.tree().hull(), [&](const Arc& arc) {
    if (left.chain_of(arc).kind == Part::Kind::Polygon) return false;
    return right.tree().any_near(right.tree().all(), Hull({&arc, 1}), [&](const Arc& other) {
      return right.chain_of(other).kind != Part::Kind::Polygon && arc.touches(other);
    });
  });
}

// The second test finds a hole of the outer polygon that the inner one surrounds.
bool lies_within(const Selection& inner, const Selection& outer) {
  return !any_piece(inner, outer, [&](const Piece& piece) { return !is_covered(piece, inner, outer); }) &&
         !any_piece(outer, inner, [](const Piece& piece) { return piece.place == Place::Inside; });
}

Shape::Positions polygons_at(const Shape& shape, const Vector& point) {
  Shape::Positions found = shape.polygons_around(point);
  const Arc spot(point, point);
  shape.tree().any_near(shape.tree().all(), Hull({&spot, 1}), [&](const Arc& arc) {
    if (shape.chain_of(arc).kind == Part::Kind::Polygon && arc.touches(point))
      found.push_back(shape.chain_of(arc).part);
    return false;
  });
  return found;
}

}  // namespace

bool intersects(const Shape& shape, const Vector& point) {
  return shape.enters({point, touching_angle}) || !shape.polygons_around(point).empty();
}

bool intersects(const Shape& left, const Shape& right) {
  const Selection all_left{left, left.all()};
  const Selection all_right{right, right.all()};
  return reaches_into(all_left, all_right) || reaches_into(all_right, all_left) ||
         have_touching_lines_or_points(left, right);
}

bool contains(const Shape& outer, const Shape& inner) {
  for (std::size_t part = 0; part < inner.all().end; ++part) {
    const Selection one{inner, {part, part + 1}};
    const auto holds_it = [&](std::size_t polygon) { return lies_within(one, {outer, {polygon, polygon + 1}}); };
    const Vector& start = inner.tree().arcs()[inner.arcs_of(one.parts).first].from;
    if (std::ranges::none_of(polygons_at(outer, start), holds_it)) return false;
  }
  return true;
}

// What a cap leaves out is a cap around its antipode.
bool contains(const Cap& cap, const Shape& shape) {
  return shape.angle_to(cap.centre * -1) >= std::numbers::pi - cap.radius;
}

}  // namespace sheaf::query::geo
