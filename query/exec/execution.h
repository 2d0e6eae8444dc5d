#pragma once

#include <map>

#include "query/exec/document_source.h"
#include "query/exec/operator.h"
#include "query/plan/plan.h"

namespace sheaf::query {

// What the operators of one query share besides its context. It outlives them.
class Execution {
 public:
  explicit Execution(QueryContext& context, bool records_statistics = false)
      : context(context), records_statistics_(records_statistics) {}

  // The last operator of an optimized plan. `input` takes the place of an Input node. A plan may be opened many times.
  OperatorPtr open(const Plan& plan, OperatorPtr input = nullptr);

  // What a node keeps however often it is opened, such as the table of a join.
  template <class State, class... Arguments>
  State& state_of(const PlanNode& node, Arguments&... arguments) {
    std::shared_ptr<void>& state = states_[&node];
    if (!state) state = std::make_shared<State>(arguments...);
    return *static_cast<State*>(state.get());
  }

  bool records_statistics() const { return records_statistics_; }

  // Null unless it records them.
  NodeStatistics* statistics_of(const PlanNode& node) { return records_statistics_ ? &statistics_[&node] : nullptr; }

  // The branch that won the latest Trial, and its cost. A join's next row gives that branch a head start.
  struct TrialResult {
    std::size_t winner = 0;
    std::int64_t cost = 0;
  };

  QueryContext& context;
  bool repeats_trials = false;  // Whether all its Trials are between the same kinds of plan.
  std::optional<TrialResult> latest_trial;

 private:
  bool records_statistics_;
  std::map<const PlanNode*, std::shared_ptr<void>> states_;
  std::map<const PlanNode*, NodeStatistics> statistics_;
};

// The operator for an Input node.
OperatorPtr open_input(Execution& execution, const PlanNode& input, DocumentSource source);

// A lowered plan from its optimization to its last row. It is how commands run a query.
class RunningQuery {
 public:
  struct Options {
    Needs needs;
    bool records_statistics = false;
    DocumentSource input;  // For a plan that starts with an Input.
  };

  RunningQuery(QueryContext& context, Plan plan, Options options);
  RunningQuery(QueryContext& context, Plan plan) : RunningQuery(context, std::move(plan), Options()) {}
  RunningQuery(const RunningQuery&) = delete;
  RunningQuery& operator=(const RunningQuery&) = delete;

  // As RowReader::next().
  const Row* next(std::size_t wanted) { return rows_.next(wanted); }
  RowReader& rows() { return rows_; }

  const Plan& plan() const { return plan_; }
  Execution& execution() { return execution_; }

 private:
  Plan plan_;
  Execution execution_;
  RowReader rows_;
};

}  // namespace sheaf::query
