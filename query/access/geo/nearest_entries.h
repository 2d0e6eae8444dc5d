#pragma once

#include <queue>

#include "query/access/geo/grid.h"
#include "query/access/index_type.h"
#include "query/lang/geo/proximity.h"

namespace sheaf::query {

// Finds the records of a geospatial index from a point outwards. It always opens the nearest cell that is left, and
// splits it if that proves to be crowded, so it reads little beyond what it gives. It refers to its arguments.
class NearestEntries {
 public:
  struct Found {
    RecordId record = 0;
    double least_distance = 0;  // Of the location that the entry stands for.
  };

  // `field` is the geospatial one, and the path's other fields are bounded as for any scan.
  NearestEntries(AccessPath path, std::size_t field, const geo::Proximity& proximity, txn::Transaction& transaction);

  bool empty() const { return queue_.empty(); }
  double least_distance() const { return queue_.top().distance; }  // Of all that is left.

  // Takes one step, which may find nothing. A record with several entries may come more than once.
  std::optional<Found> step(std::int64_t& keys_examined, Interrupt& interrupt);

 private:
  struct Item {
    enum class Kind {
      Cells,
      OwnEntries,
      Record
    };  // All within `cell`, only the shapes that have its id, or one entry.

    bool operator>(const Item& other) const {
      return std::tie(distance, kind, record) > std::tie(other.distance, other.kind, other.record);
    }

    double distance = 0;
    Kind kind = Kind::Cells;
    RecordId record = 0;
    Cell cell;
  };

  void add_cell(Cell cell);
  bool try_read(const Item& cells, std::int64_t& keys_examined, Interrupt& interrupt);

  AccessPath path_;
  std::size_t field_;
  const geo::Proximity& proximity_;
  txn::Transaction& transaction_;
  Grid grid_;
  std::priority_queue<Item, std::vector<Item>, std::greater<>> queue_;
};

}  // namespace sheaf::query
