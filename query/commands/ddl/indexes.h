#pragma once

#include "engine/bson/builder.h"
#include "query/catalog/collection.h"

namespace sheaf::query {

// Applies the `index` option of collMod, and adds what it changed to `changes`.
void modify_index(Collection& collection, bson::DocumentView option, bson::Builder& changes);

}  // namespace sheaf::query
