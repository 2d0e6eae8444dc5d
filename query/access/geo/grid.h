#pragma once

#include <functional>

#include "query/access/bounds/intervals.h"
#include "query/catalog/index_spec.h"
#include "query/lang/geo/region.h"

namespace sheaf::query {

// A square of a grid that is halved again and again. Its id is stored, and lies in the middle of the ids of all the
// cells within it, which no other cell's id lies between.
struct Cell {
  static constexpr int leaf_level = 30;

  bool is_leaf() const { return level == leaf_level; }
  Cell child(std::uint32_t quarter) const { return {level + 1, 2 * x + quarter / 2, 2 * y + quarter % 2}; }
  Cell parent() const { return {level - 1, x / 2, y / 2}; }

  std::int64_t id() const;
  Interval ids_within() const;  // Its own among them.

  int level = 0;
  std::uint32_t x = 0;
  std::uint32_t y = 0;
};

// Lays cells over the coordinates that an index takes: longitudes and latitudes, or the square of a 2d index.
class Grid {
 public:
  using OverlapTest = std::function<geo::Overlap(const geo::Rectangle&)>;

  explicit Grid(const IndexSpec& spec);

  const geo::Rectangle& bounds() const { return bounds_; }
  Cell leaf_at(geo::Position position) const;    // It is within the bounds.
  geo::Rectangle rectangle_of(Cell cell) const;  // With a margin for rounding.

  // At most `most` cells, none below `last_level` or within another, that hold all of something. What this gives for a
  // stored shape is part of the stored format.
  std::vector<Cell> cover(const OverlapTest& overlap, std::size_t most, int last_level) const;

 private:
  geo::Rectangle bounds_;
};

}  // namespace sheaf::query
