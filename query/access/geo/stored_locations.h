#pragma once

#include <absl/container/inlined_vector.h>

#include "query/access/geo/grid.h"

namespace sheaf::query {

// The cells of what a document has in one geospatial field of an index.
class StoredLocations {
 public:
  // A shape gets no cell below this level, which is about 150 m wide. A search looks for shapes at each level above.
  static constexpr int last_shape_level = 18;

  // Throws if the index cannot take a value there, with the reason.
  StoredLocations(const IndexSpec& spec, std::size_t field, bson::DocumentView document);

  absl::InlinedVector<Cell, 1> cells;
  std::optional<geo::Position> only_point;  // Set if that is all.
  bool has_array = false;                   // Of locations, or on the way to them.
  bool has_shape = false;

 private:
  void add_to_sphere(bson::ValueView value);
  void add_to_plane(bson::ValueView value);
  void add_flat_point(bson::ValueView value);
  void add_point(geo::Position point);

  Grid grid_;
};

}  // namespace sheaf::query
