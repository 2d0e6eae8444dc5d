#pragma once

#include "engine/bson/builder.h"
#include "query/exec/row_batch.h"
#include "query/plan/stage_nodes.h"

namespace sheaf::query {

// Adds the row that a Count gives for that many inputs, which is none for 0.
inline void add_count(const node::Count& count, std::size_t inputs, RowBatch& batch) {
  if (inputs == 0) return;
  const bson::Value total = bson::Value::narrowest(static_cast<std::int64_t>(inputs));
  batch.add(bson::Builder().add_fields(count.fields).add(count.name, total).finish_view());
}

}  // namespace sheaf::query
