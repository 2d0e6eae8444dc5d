#include "query/access/geo/grid.h"

#include <algorithm>
#include <deque>

#include "query/catalog/search_index_spec.h"

namespace sheaf::query {
namespace {

// Moves bit n to bit 2n.
std::uint64_t spread(std::uint64_t bits) {
  bits = (bits | bits << 16) & 0x0000'FFFF'0000'FFFF;
  bits = (bits | bits << 8) & 0x00FF'00FF'00FF'00FF;
  bits = (bits | bits << 4) & 0x0F0F'0F0F'0F0F'0F0F;
  bits = (bits | bits << 2) & 0x3333'3333'3333'3333;
  return (bits | bits << 1) & 0x5555'5555'5555'5555;
}

std::int64_t lowest_bit_at(int level) { return std::int64_t{1} << 2 * (Cell::leaf_level - level); }

std::uint32_t leaf_coordinate(double value, double low, double high) {
  constexpr double leaves = 1 << Cell::leaf_level;
  return static_cast<std::uint32_t>(std::min((value - low) / (high - low) * leaves, leaves - 1));
}

}  // namespace

std::int64_t Cell::id() const {
  return static_cast<std::int64_t>(spread(x) << 2 | spread(y) << 1 | 1) * lowest_bit_at(level);
}

Interval Cell::ids_within() const {
  return {.low = bson::Value(id() - lowest_bit_at(level) + 1), .high = bson::Value(id() + lowest_bit_at(level) - 1)};
}

Grid::Grid(const IndexSpec& spec) : bounds_{{-180, -90}, {180, 90}} {
  if (spec.kinds[0] != IndexSpec::FieldKind::Plane) return;
  const auto [low, high] = plane_bounds(spec);
  bounds_ = {{low, low}, {high, high}};
}

Cell Grid::leaf_at(geo::Position position) const {
  const auto [low, high] = bounds_;
  return {Cell::leaf_level, leaf_coordinate(position.x, low.x, high.x), leaf_coordinate(position.y, low.y, high.y)};
}

geo::Rectangle Grid::rectangle_of(Cell cell) const {
  const auto [low, high] = bounds_;
  const double width = std::ldexp(high.x - low.x, -cell.level);
  const double height = std::ldexp(high.y - low.y, -cell.level);
  const double margin = std::max(std::abs(low.x), std::abs(high.x)) * 1e-14;
  const geo::Position corner{low.x + cell.x * width, low.y + cell.y * height};
  return {{corner.x - margin, corner.y - margin}, {corner.x + width + margin, corner.y + height + margin}};
}

// Larger cells are split first, for as long as their quarters fit into the count.
std::vector<Cell> Grid::cover(const OverlapTest& overlap, std::size_t most, int last_level) const {
  std::vector<Cell> cells;
  for (std::deque<Cell> to_split(1); !to_split.empty(); to_split.pop_front()) {
    const Cell cell = to_split.front();
    absl::InlinedVector<std::pair<Cell, geo::Overlap>, 4> quarters;
    for (std::uint32_t quarter = 0; quarter < 4 && cell.level < last_level; ++quarter) {
      const geo::Overlap found = overlap(rectangle_of(cell.child(quarter)));
      if (found != geo::Overlap::None) quarters.emplace_back(cell.child(quarter), found);
    }
    if (cell.level == last_level || cells.size() + to_split.size() - 1 + quarters.size() > most) {
      cells.push_back(cell);
      continue;
    }
    for (const auto& [quarter, found] : quarters)
      found == geo::Overlap::Whole ? cells.push_back(quarter) : to_split.push_back(quarter);
  }
  return cells;
}

}  // namespace sheaf::query
