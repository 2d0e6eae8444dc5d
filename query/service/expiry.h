#pragma once

#include "query/exec/modify/write_context.h"

namespace sheaf::query {

// Deletes the documents that TTL indexes say have expired by `now_ms`, a wall-clock time.
// It passes over a collection that it cannot finish within `time_limit_ms`, keeping what it has deleted, so that an
// open transaction or a great backlog does not hold up the others.
void delete_expired_documents(Catalog& catalog, const Interrupt& shutdown, std::int64_t now_ms,
                              std::int64_t time_limit_ms);

}  // namespace sheaf::query
