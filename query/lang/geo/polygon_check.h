#pragma once

#include "query/lang/geo/shape.h"

namespace sheaf::query::geo {

// Throws BadValue, saying what is wrong and where, unless each polygon's rings neither cross nor share an edge or pass
// a vertex twice, and its holes lie inside its outer ring and outside each other.
void check_polygons(const Shape& shape);

}  // namespace sheaf::query::geo
