#pragma once

#include "query/catalog/series.h"
#include "query/exec/modify/statement.h"

namespace sheaf::query {

// Throws InvalidOptions unless the update is one that MongoDB allows on a time series: operators that change the source
// of all the measurements of some sources. The statement has been parsed, with `filter` as its filter.
void check_series_update(const Series& series, const Statement& statement, const Filter& filter);

}  // namespace sheaf::query
