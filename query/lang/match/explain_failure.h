#pragma once

#include "query/lang/expr/scope.h"

namespace sheaf::query {

// Says why `document` does not match a validator, in the shape of the `details` in MongoDB's errInfo.
// `filter` is the validator as it was written, because a Filter no longer knows its operators' names. It is parsed
// again with `scope`, so this is for the path of an error only. Details too large for a reply shrink to a `reason`.
bson::Document explain_failure(bson::DocumentView filter, bson::DocumentView document, CompileScope& scope,
                               Environment& environment);

}  // namespace sheaf::query
