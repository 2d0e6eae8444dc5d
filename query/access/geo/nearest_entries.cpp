#include "query/access/geo/nearest_entries.h"

#include "engine/base/fail.h"
#include "query/access/geo/geo_index.h"
#include "query/access/ordered/key_range_cursor.h"

namespace sheaf::query {
namespace {

// A cell with more entries than this is split. Reading as many costs about as much as opening a cell.
constexpr std::size_t most_entries_in_cell = 24;

}  // namespace

NearestEntries::NearestEntries(AccessPath path, std::size_t field, const geo::Proximity& proximity,
                               txn::Transaction& transaction)
    : path_(std::move(path)),
      field_(field),
      proximity_(proximity),
      transaction_(transaction),
      grid_(path_.index->spec()) {
  if (!GeoIndex::measures_in(path_.index->spec(), proximity.unit())) {
    fail(ErrorCode::NoQueryExecutionPlans, "a GeoJSON point needs a 2dsphere index, and a flat distance a 2d index");
  }
  if (!grid_.bounds().holds(proximity.centre()))
    fail(ErrorCode::FlatNearOutOfBounds, "the point of the search lies outside the min and max of the 2d index");
  add_cell({});
}

void NearestEntries::add_cell(Cell cell) {
  if (const std::optional<double> least = proximity_.least_distance_in(grid_.rectangle_of(cell)))
    queue_.push({.distance = *least, .cell = cell});
}

std::optional<NearestEntries::Found> NearestEntries::step(std::int64_t& keys_examined, Interrupt& interrupt) {
  const Item item = queue_.top();
  queue_.pop();
  if (item.kind == Item::Kind::Record) return Found{item.record, item.distance};
  if (try_read(item, keys_examined, interrupt)) return std::nullopt;
  for (std::uint32_t quarter = 0; quarter < 4; ++quarter) add_cell(item.cell.child(quarter));
  if ((path_.fields[field_].array_parts & GeoIndex::met_shape) != 0)
    queue_.push({.distance = item.distance, .kind = Item::Kind::OwnEntries, .cell = item.cell});
  return std::nullopt;
}

// Returns false, having queued nothing, if the cell had better be split.
bool NearestEntries::try_read(const Item& cells, std::int64_t& keys_examined, Interrupt& interrupt) {
  const bool can_split = cells.kind == Item::Kind::Cells && !cells.cell.is_leaf();
  path_.fields[field_].intervals = {can_split ? cells.cell.ids_within()
                                              : Interval::point(bson::Value(cells.cell.id()))};
  const std::unique_ptr<IndexCursor> cursor = open_key_ranges(path_, transaction_);
  absl::InlinedVector<std::pair<RecordId, std::optional<geo::Position>>, most_entries_in_cell> entries;
  for (IndexCursor::Step step; (step = cursor->next()) != IndexCursor::Step::End;) {
    interrupt.poll();
    ++keys_examined;
    if (step == IndexCursor::Step::Miss) continue;
    if (can_split && entries.size() == most_entries_in_cell) return false;
    entries.emplace_back(cursor->entry().record, GeoIndex::point_of(cursor->entry()));
  }
  for (const auto& [record, point] : entries) {
    const std::optional<double> distance = point ? proximity_.distance_to(*point) : cells.distance;
    if (!point || (distance && proximity_.is_in_range(*distance)))
      queue_.push({.distance = *distance, .kind = Item::Kind::Record, .record = record});
  }
  return true;
}

}  // namespace sheaf::query
