#pragma once

#include <functional>
#include <string>
#include <vector>

#include "query/commands/commands.h"
#include "query/exec/matches.h"

namespace sheaf::query {

// A stage above the search, such as LIMIT, with its fields.
struct ExplainedStage {
  std::string_view name;
  bson::Document fields;
};

struct Explanation {
  std::string collection_name;  // In full.
  bson::DocumentView filter;
  const Matches* matches = nullptr;
  std::vector<ExplainedStage> stages;  // Outermost first.
  bool only_counts = false;            // Then an exact index scan fetches nothing.

  // Runs the query to its end, and returns how many results it had.
  std::function<std::int64_t()> execute;
};

// `queryPlanner`, and `executionStats` if the verbosity asks for it.
void add_explanation(const Explanation& explanation, const Context& context, Verbosity verbosity, bson::Builder& out);

// An Explanation::execute for anything that has next().
template <class Source>
std::int64_t drain(Source& source, std::int64_t limit = INT64_MAX) {
  std::int64_t count = 0;
  while (count < limit && source.next()) ++count;
  return count;
}

}  // namespace sheaf::query
