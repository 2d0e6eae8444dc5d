#pragma once

#include <vector>

#include "query/service/changes/resume_token.h"

namespace sheaf::query {

// Divides the top-level fields of an event among as few documents of the largest size as it can, the smallest fields
// first. Each fragment has a token of its own, and `splitEvent`.
std::vector<bson::Document> split_event(bson::DocumentView event, ResumeToken token);

}  // namespace sheaf::query
