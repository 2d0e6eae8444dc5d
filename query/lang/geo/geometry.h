#pragma once

#include <string_view>
#include <variant>

#include "engine/bson/view.h"
#include "query/lang/geo/shape.h"

// Reads locations from BSON. What is not valid throws BadValue with the reason.
namespace sheaf::query::geo {

inline constexpr std::size_t max_vertices = 250'000;  // Of one shape. More throws Overflow.

// A single point, which may be a pair that is not on the sphere, or anything else that GeoJSON can say.
using Geometry = std::variant<Position, Shape>;

// The first two values of an array or a document. Nothing unless they are numbers.
std::optional<Position> leading_pair(bson::ValueView value);

Position read_pair(bson::ValueView value);  // It has exactly two finite numbers.
Position read_geojson_point(bson::DocumentView point);

// GeoJSON, or a pair. Only a query may choose the side of a ring, by naming MongoDB's strict winding as its `crs`.
enum class GeometryUse { Stored, Queried };
Geometry read_geometry(bson::ValueView value, GeometryUse use);

// Nothing for a stored value that is no valid location.
std::optional<Geometry> try_read_geometry(bson::ValueView value);

// Collects what a filter on `path` would test, without entering an array at its end. Returns whether it passed an
// array.
bool collect_locations(bson::DocumentView document, std::string_view path, std::vector<bson::ValueView>& values);

}  // namespace sheaf::query::geo
