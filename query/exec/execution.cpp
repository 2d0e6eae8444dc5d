#include "query/exec/execution.h"

#include "engine/base/assert.h"
#include "query/exec/access_count.h"
#include "query/exec/operators.h"
#include "query/plan/planner.h"

namespace sheaf::query {
namespace {

class InputOperator final : public Operator {
 public:
  InputOperator(DocumentSource source, OperatorSite& site) : Operator(site), source_(std::move(source)) {}

 private:
  bool fill(RowBatch& batch) override { return fill_with(batch, std::ref(source_)); }

  DocumentSource source_;
};

OperatorPtr open_operator(const node::Input& /*node*/, OperatorSite& site) { return std::move(site.input); }

OperatorPtr open_operator(const node::Search& /*node*/, OperatorSite& /*site*/) {
  throw std::logic_error("a plan was opened before it was optimized");
}

}  // namespace

OperatorPtr Execution::open(const Plan& plan, OperatorPtr input) {
  SHEAF_ASSERT(plan[0].is<node::Input>() == (input != nullptr));
  for (const PlanNode& node : plan) {
    OperatorSite site{*this, &node, std::move(input)};
    input = std::visit([&](const auto& action) { return open_operator(action, site); }, node.action);
  }
  return input;
}

OperatorPtr open_input(Execution& execution, const PlanNode& input, DocumentSource source) {
  OperatorSite site{execution, &input};
  return std::make_unique<InputOperator>(std::move(source), site);
}

RunningQuery::RunningQuery(QueryContext& context, Plan plan, Options options)
    : plan_(std::move(plan)), execution_(context, options.records_statistics) {
  optimize(plan_, context, options.needs);
  count_accesses(plan_, execution_);
  rows_ = RowReader(
      execution_.open(plan_, options.input ? open_input(execution_, plan_[0], std::move(options.input)) : nullptr));
}

}  // namespace sheaf::query
