#pragma once

#include "engine/bson/builder.h"
#include "query/exec/execution.h"

namespace sheaf::query {

enum class Verbosity { QueryPlanner, ExecutionStats };

// What explain says of a query besides its plan.
struct Explanation {
  Verbosity verbosity = Verbosity::QueryPlanner;
  std::string collection_name;  // In full.
  bson::DocumentView filter;

  // A pipeline is shown as a list of stages, of which the first is the search, unless it is all search.
  bool is_pipeline = false;
  std::string_view write_stage;  // UPDATE or DELETE, if the rows are those that a statement would change.
};

// Prints the plan that runs. If the verbosity asks for figures, it first runs the query to its end. The query records
// statistics, and nothing has read from it.
void explain(RunningQuery& query, const Explanation& explanation, bson::Builder& out);

}  // namespace sheaf::query
