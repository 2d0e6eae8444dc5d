#pragma once

#include <vector>

#include "engine/base/interrupt.h"
#include "query/catalog/series.h"

namespace sheaf::query {

// The measurements in one of MongoDB's buckets, compressed or not, ready to be stored. Throws if it is not valid, or if
// it is far larger than any that MongoDB makes.
std::vector<bson::Document> unpack_bucket(const Series& series, bson::DocumentView bucket, Interrupt& interrupt);

}  // namespace sheaf::query
