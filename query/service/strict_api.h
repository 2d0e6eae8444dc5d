#pragma once

#include "engine/bson/view.h"

namespace sheaf::query {

// Throws APIStrictError if the command, one of its options or one of its stages is outside version 1 of MongoDB's
// Stable API.
void check_strict_api(bson::DocumentView command);

}  // namespace sheaf::query
