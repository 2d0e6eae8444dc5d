#pragma once

#include "engine/bson/value.h"

namespace sheaf::query {

// Throws unless the document is a `storageEngine` option, which tunes MongoDB's files. Sheaf lists it, so that it comes
// back in a dump, and does nothing else with it.
void check_engine_options(bson::DocumentView options);

}  // namespace sheaf::query
