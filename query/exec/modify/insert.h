#pragma once

#include <functional>
#include <span>

#include "query/exec/modify/write_context.h"

namespace sheaf::query {

// Inserts documents[next] and those after it, creating the collection if need be. It advances `next` past each that is
// in, and calls `inserted` with its position. If one throws, `next` names it.
// In a retryable write, a document's position is the number of its statement.
void insert_documents(const WriteContext& context, const Namespace& name, std::span<const bson::DocumentView> documents,
                      std::size_t& next, const std::function<void(std::size_t)>& inserted);

}  // namespace sheaf::query
