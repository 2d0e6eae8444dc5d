#include "query/access/geo/stored_locations.h"

#include "engine/base/fail.h"
#include "engine/bson/json.h"

namespace sheaf::query {
namespace {

constexpr std::size_t most_cells_of_shape = 10;

}  // namespace

StoredLocations::StoredLocations(const IndexSpec& spec, std::size_t field, bson::DocumentView document) : grid_(spec) {
  std::vector<bson::ValueView> values;
  has_array = geo::collect_locations(document, spec.paths[field], values);
  try {
    for (const bson::ValueView value : values) {
      if (value.is_nullish() || (value.is_container() && value.as_document().empty())) continue;
      spec.kinds[field] == IndexSpec::FieldKind::Plane ? add_to_plane(value) : add_to_sphere(value);
    }
  } catch (const Error& error) {
    fail(error.code() == ErrorCode::BadValue ? ErrorCode::ShapeNotIndexable : error.code(),
         "the index '{}' cannot take the '{}' of the document with _id {}: {}", spec.name, spec.paths[field],
         bson::describe(document["_id"]), error.what());
  }
}

void StoredLocations::add_to_sphere(bson::ValueView value) {
  const geo::Geometry geometry = geo::read_geometry(value, geo::GeometryUse::Stored);
  if (const auto* point = std::get_if<geo::Position>(&geometry)) {
    if (!point->is_on_sphere())
      fail(ErrorCode::BadValue, "[{}, {}] is not a longitude from -180 to 180 and then a latitude from -90 to 90",
           point->x, point->y);
    return add_point(*point);
  }
  const auto overlap = [&](const geo::Rectangle& rectangle) {
    return geo::overlap_of(std::get<geo::Shape>(geometry), rectangle);
  };
  for (const Cell cell : grid_.cover(overlap, most_cells_of_shape, last_shape_level)) cells.push_back(cell);
  only_point.reset();
  has_shape = true;
}

// A value is a pair or a list of pairs. No filter looks into a list that is a document, so its points must not
// decide a search.
void StoredLocations::add_to_plane(bson::ValueView value) {
  if (!value.is_container()) return;
  if (value.as_document().front().value.is_number()) return add_flat_point(value);
  has_array = true;
  for (const auto [name, location] : value.as_document()) {
    if (!location.is_container())
      fail(ErrorCode::FlatLocationInvalid, "a 2d index takes pairs of numbers, not {}", bson::describe(value));
    if (!location.as_document().empty()) add_flat_point(location);
  }
  only_point.reset();
}

void StoredLocations::add_flat_point(bson::ValueView value) {
  const std::optional<geo::Position> point = geo::leading_pair(value);
  if (!point) {
    fail(value.as_document().size() < 2 ? ErrorCode::FlatPointIncomplete : ErrorCode::FlatCoordinateNotNumber,
         "a point is a pair of numbers, not {}", bson::describe(value));
  }
  if (!grid_.bounds().holds(*point)) {
    fail(ErrorCode::FlatPointOutOfBounds, "[{}, {}] has a coordinate outside {} to {}", point->x, point->y,
         grid_.bounds().low.x, grid_.bounds().high.x);
  }
  add_point(*point);
}

void StoredLocations::add_point(geo::Position point) {
  only_point = cells.empty() ? std::optional(point) : std::nullopt;
  cells.push_back(grid_.leaf_at(point));
}

}  // namespace sheaf::query
