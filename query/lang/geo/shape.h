#pragma once

#include <absl/container/inlined_vector.h>

#include "query/lang/geo/arc_tree.h"

namespace sheaf::query::geo {

// One point, line or polygon.
struct Part {
  enum class Kind { Point, Line, Polygon };

  Kind kind = Kind::Point;

  // A polygon has its outer ring and then its holes, each ending where it starts. The other kinds have one chain. No
  // vertex repeats the one before it.
  std::vector<std::vector<Vector>> chains;

  bool lies_to_the_left = false;  // Of its ring. Otherwise a ring encloses the smaller of its two sides.
};

// Points, lines and polygons on the sphere, prepared for many questions. Immutable.
class Shape {
 public:
  enum class Place { Inside, Boundary, Outside };

  // Parts, by their positions.
  struct Parts {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  struct Chain {
    Part::Kind kind;
    std::uint32_t part;
    ArcTree::Run arcs;
  };

  using Positions = absl::InlinedVector<std::uint32_t, 8>;

  explicit Shape(std::vector<Part> parts);  // There is at least one. They are put in another order.

  const ArcTree& tree() const { return *tree_; }
  Parts all() const { return {0, first_chains_.size() - 1}; }
  std::span<const Chain> chains_of(Parts parts) const;
  const Chain& chain_of(const Arc& arc) const { return chains_[arc.chain]; }
  ArcTree::Run arcs_of(Parts parts) const {
    return {chains_of(parts).front().arcs.first, chains_of(parts).back().arcs.end};
  }
  bool has_polygon() const { return has_polygon_; }

  // Where the point lies with regard to the polygons among `parts`.
  Place locate(const Vector& point, Parts parts) const;

  // Neither is reliable for a point on a ring.
  Positions rings_around(const Vector& point) const;
  Positions polygons_around(const Vector& point) const;

  // Whether a point, a line or a ring has a point in the cap.
  bool enters(const Cap& cap) const;

  double angle_to(const Vector& point) const;  // 0 inside a polygon.

 private:
  std::vector<Chain> chains_;
  std::vector<std::size_t> first_chains_;  // Of each part, and then the number of chains.
  Positions rings_around_landmark_;
  bool has_polygon_ = false;
  std::optional<ArcTree> tree_;
};

}  // namespace sheaf::query::geo
