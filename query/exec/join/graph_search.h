#pragma once

#include <absl/container/flat_hash_set.h>

#include "engine/bson/builder.h"
#include "query/exec/execution.h"

namespace sheaf::query {

// Opens the inner side of a join, to look for these values at its foreign field.
OperatorPtr open_inner_side(Execution& execution, const PlanNode& join, std::span<const bson::ValueView> values);

// The search of $graphLookup for one row. It goes breadth first, so each document is found at its least depth. It
// remembers keys and values, but no documents.
class GraphSearch {
 public:
  GraphSearch(Execution& execution, const PlanNode& join, bson::DocumentView outer);

  std::optional<bson::DocumentView> next(std::size_t wanted);  // The document is valid until the next call.

 private:
  using Keys = absl::flat_hash_set<std::string>;

  void follow(bson::ValueView link);
  bool remember(Keys& keys, const std::string& key);  // Returns whether the key is new.

  Execution& execution_;
  const PlanNode& join_;
  const node::Join::Graph& graph_;
  Keys visited_;  // By _id.
  Keys followed_;
  std::size_t memory_used_ = 0;
  std::vector<bson::Value> frontier_;  // What the next level looks for.
  RowReader level_;
  std::int64_t depth_ = -1;
  bson::Builder output_;
};

}  // namespace sheaf::query
