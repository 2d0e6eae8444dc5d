#pragma once

#include "query/lang/geo/shape.h"

// How shapes on the sphere lie to each other. A polygon includes its rings.
namespace sheaf::query::geo {

bool intersects(const Shape& shape, const Vector& point);

// As in MongoDB, a line or a polygon that only touches a polygon from outside does not intersect it.
bool intersects(const Shape& left, const Shape& right);

// Whether each part of `inner` lies within one polygon of `outer`.
bool contains(const Shape& outer, const Shape& inner);

bool contains(const Cap& cap, const Shape& shape);

}  // namespace sheaf::query::geo
