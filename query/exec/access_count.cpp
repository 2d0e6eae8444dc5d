#include "query/exec/access_count.h"

#include <algorithm>

#include "engine/bson/json.h"
#include "query/catalog/collection_state.h"
#include "query/exec/execution.h"

namespace sheaf::query {
namespace {

class AccessCounter {
 public:
  explicit AccessCounter(RequestTrace* trace) : trace_(trace != nullptr && trace->lists_plans ? trace : nullptr) {}

  void count(const Plan& plan) {
    for (const PlanNode& node : plan) {
      if (const auto* lookup = node.as<node::KeyLookup>()) count_index(*lookup->collection, *lookup->index);
      if (const auto* scan = node.as<node::IndexScan>()) count_index(*scan->collection, *scan->path.index);
      if (const auto* scan = node.as<node::NearestScan>()) count_index(*scan->collection, *scan->path.index);
      if (const auto* scan = node.as<node::CollectionScan>()) count_scan(*scan->collection, false);
      if (const auto* scan = node.as<node::TailScan>()) count_scan(*scan->collection, true);
      if (node.is<node::Trial, node::Probe>()) continue;
      for (const Plan& branch : node.branches) count(branch);
    }
  }

 private:
  // The scans of a union, such as those for the values of an $in, are one use of their index.
  void count_index(const Collection& collection, const Index& index) {
    if (std::exchange(latest_, &index) == &index) return;
    collection.state->usage().count_index_uses(index.id());
    if (trace_ == nullptr) return;
    std::string fields;
    for (const auto [path, kind] : index.spec().key)
      fields.append(fields.empty() ? "" : ", ").append(path).append(": ").append(bson::describe(kind));
    list("IXSCAN { " + fields + " }");
  }

  void count_scan(const Collection& collection, bool is_tailing) {
    collection.state->usage().count_scan(is_tailing);
    if (trace_ != nullptr) list("COLLSCAN");
  }

  void list(std::string access) {
    std::vector<std::string>& plans = trace_->plans;
    if (plans.size() < RequestTrace::most_listed && std::ranges::count(plans, access) == 0)
      plans.push_back(std::move(access));
  }

  RequestTrace* trace_;  // Null unless it lists plans.
  const Index* latest_ = nullptr;
};

}  // namespace

void count_accesses(const Plan& plan, Execution& execution) {
  if (!execution.records_statistics()) AccessCounter(execution.context.settings.trace).count(plan);
}

}  // namespace sheaf::query
