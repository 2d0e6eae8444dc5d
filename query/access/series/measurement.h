#pragma once

#include "query/catalog/series.h"

namespace sheaf::query {

// The measurement as it is stored: its time, its source with the fields of each level sorted by name, and then the
// rest. It needs no _id. Throws BadValue if it has no time.
bson::Document prepare_measurement(const Series& series, bson::DocumentView given);

}  // namespace sheaf::query
