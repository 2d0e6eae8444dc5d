#pragma once

#include "query/catalog/index_spec.h"
#include "query/lang/common/arguments.h"

namespace sheaf::query {

// Reads the options of text and geospatial indexes into a spec whose key has been parsed, and checks them with it. A
// text index gets the key that it is listed with, in which _fts and _ftsx stand for all its text fields. An index of
// another type ignores these options, as in MongoDB.
void read_search_options(Arguments& options, IndexSpec& spec);

// The range of each coordinate in a 2d index.
std::pair<double, double> plane_bounds(const IndexSpec& spec);

}  // namespace sheaf::query
