#include "query/exec/join/graph_search.h"

#include "engine/base/fail.h"
#include "engine/bson/sort_key.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/common/stack.h"

namespace sheaf::query {

OperatorPtr open_inner_side(Execution& execution, const PlanNode& join, std::span<const bson::ValueView> values) {
  check_stack_for_stages();
  bson::Builder list(bson::Type::Array);
  for (const bson::ValueView value : values) {
    if (value.type() == bson::Type::Undefined) fail(ErrorCode::BadValue, "a join cannot look for undefined");
    list.push(value);
  }
  execution.context.environment.bind(join.as<node::Join>()->values_slot, list.finish_value());
  return execution.open(join.branches[0]);
}

GraphSearch::GraphSearch(Execution& execution, const PlanNode& join, bson::DocumentView outer)
    : execution_(execution), join_(join), graph_(*join.as<node::Join>()->graph) {
  const bson::Value start = graph_.start->evaluate(outer, execution.context.environment);
  if (start.is_array()) {
    for (const bson::ValueView element : start.as_array()) follow(element);
  } else if (!start.is_missing()) {
    follow(start);
  }
}

std::optional<bson::DocumentView> GraphSearch::next(std::size_t wanted) {
  for (;;) {
    while (const Row* row = level_.next(wanted)) {
      if (!remember(visited_, bson::sort_key(row->document["_id"]))) continue;
      std::vector<bson::ValueView> links;
      collect_values_at(row->document, PathView(graph_.from_path), links);
      for (const bson::ValueView link : links) follow(link);
      if (graph_.depth_path.empty()) return row->document;
      return with_value_at(row->document, graph_.depth_path, bson::Value(depth_), output_);
    }
    level_.release();
    if (frontier_.empty() || depth_ == graph_.max_depth) return std::nullopt;
    ++depth_;
    level_ =
        RowReader(open_inner_side(execution_, join_, std::vector<bson::ValueView>(frontier_.begin(), frontier_.end())));
    frontier_.clear();
  }
}

void GraphSearch::follow(bson::ValueView link) {
  if (remember(followed_, bson::sort_key(link, execution_.context.collator())))
    frontier_.push_back(bson::Value::copy_of(link));
}

bool GraphSearch::remember(Keys& keys, const std::string& key) {
  execution_.context.interrupt().poll();
  if (!keys.insert(key).second) return false;
  memory_used_ += sizeof(Keys::value_type) + key.size();
  const std::size_t budget = execution_.context.settings.memory_budget;
  if (memory_used_ > budget)
    fail(ErrorCode::GraphLookupMemoryExceeded, "$graphLookup needs more than {} bytes for one search", budget);
  return true;
}

}  // namespace sheaf::query
