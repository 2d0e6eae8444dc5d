#include "query/exec/explain/explain.h"

#include <algorithm>

#include "engine/base/clock.h"
#include "engine/bson/collator.h"
#include "query/exec/explain/stage_description.h"
#include "query/plan/rules/rules.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;

// A reply may be nested only so deep, so a longer chain of stages goes on as a list.
constexpr std::size_t most_nested_stages = 24;

constexpr std::int64_t nanoseconds_per_ms = 1'000'000;

// A plan in which one branch of the Trial has taken the Trial's place, with the figures of each node.
struct ShownPlan {
  struct Figures {
    const PlanNode* node = nullptr;  // In the plan that ran.
    NodeStatistics statistics;       // Its `examined` is its own work, without that of the nodes before it.
  };

  Plan nodes;
  std::vector<Figures> figures;
};

class PlanWriter {
 public:
  PlanWriter(Execution& execution, Builder& out) : execution_(execution), out_(out) {}

  // `rival` picks a branch of the Trial other than the winner.
  ShownPlan show(const Plan& plan, std::optional<std::size_t> rival = {}) const {
    ShownPlan shown;
    Examined before;
    for (const PlanNode& node : plan) {
      NodeStatistics statistics = *execution_.statistics_of(node);
      if (node.is<node::Trial>()) {
        shown = show(node.branches[rival.value_or(statistics.winner)]);
        before = statistics.examined;
        continue;
      }
      statistics.examined = statistics.examined - std::exchange(before, statistics.examined);
      shown.nodes.push_back(node);
      shown.figures.push_back({&node, std::move(statistics)});
    }
    return shown;
  }

  // Writes the first `count` nodes into the open document, the last of them outermost.
  void write_tree(const ShownPlan& plan, std::size_t count, bool with_figures) {
    write_node(plan, --count, with_figures);
    if (count == 0) return;
    if (depth_ < most_nested_stages) return write_nested("inputStage", [&] { write_tree(plan, count, with_figures); });
    out_.open_array("earlierStages");
    while (count > 0) write_nested({}, [&] { write_node(plan, --count, with_figures); });
    out_.close();
  }

  void write_pipeline_stage(const ShownPlan& plan, std::size_t position, bool with_figures) {
    add_pipeline_stage(plan.nodes[position], out_);
    write_details(plan, position, with_figures);
  }

 private:
  template <class Write>
  void write_nested(std::string_view name, Write write) {
    ++depth_;
    out_.open_document(name);
    write();
    out_.close();
    --depth_;
  }

  void write_node(const ShownPlan& plan, std::size_t position, bool with_figures) {
    out_.add("stage", stage_name(plan.nodes, position));
    add_stage_fields(plan.nodes[position], out_);
    write_details(plan, position, with_figures);
  }

  void write_details(const ShownPlan& plan, std::size_t position, bool with_figures) {
    const auto& [node, statistics] = plan.figures[position];
    if (with_figures) write_figures(*node, statistics);
    if (node->branches.empty() || depth_ >= 2 * most_nested_stages) return;
    out_.open_array(node->is<node::IndexUnion>() ? "inputStages" : "innerPlans");
    for (const Plan& branch : node->branches) {
      // The Search of a Probe is planned for each row, and its figures name the indexes that it used.
      if (branch.empty() || branch[0].is<node::Search>()) continue;
      const ShownPlan shown = show(branch);
      write_nested({}, [&] { write_tree(shown, shown.nodes.size(), with_figures); });
    }
    out_.close();
  }

  void write_figures(const PlanNode& node, const NodeStatistics& statistics) {
    const auto add = [&](std::string_view name, std::int64_t number) { out_.add(name, Value::narrowest(number)); };
    add("nReturned", statistics.rows);
    add("executionTimeMillisEstimate", statistics.nanoseconds / nanoseconds_per_ms);
    if (node.is<node::IndexScan, node::NearestScan, node::KeyLookup>()) add("keysExamined", statistics.examined.keys);
    if (node.is<node::CollectionScan, node::RandomScan, node::NearestScan, node::KeyLookup, node::Fetch>() ||
        (node.is<node::IndexScan>() && statistics.examined.fetched > 0)) {
      add("docsExamined", statistics.examined.documents());
    }
    if (node.is<node::Sort, node::Group>()) out_.add("usedDisk", statistics.has_spilled);
    if (!node.is<node::Join, node::Probe, node::UnionWith, node::Facet>()) return;
    add("totalDocsExamined", statistics.examined.documents());
    add("totalKeysExamined", statistics.examined.keys);
    const PlanNode& probe = node.is<node::Join>() ? node.branches[0][0] : node;
    if (!probe.is<node::Probe>()) return;
    add("collectionScans", execution_.statistics_of(probe)->collection_scans);
    out_.open_array("indexesUsed");
    for (const std::string& name : execution_.statistics_of(probe)->indexes_used) out_.push(name);
    out_.close();
  }

  Execution& execution_;
  Builder& out_;
  std::size_t depth_ = 0;
};

// How many of a pipeline's nodes a `find` could have had.
std::size_t count_search_nodes(const Plan& nodes) {
  if (nodes[0].is<node::Documents, node::Values, node::CollectionStatistics>()) return 0;
  std::size_t count = 1;
  while (count < nodes.size() && nodes[count].is<node::Fetch, node::Sort, node::Skip, node::Limit>()) ++count;
  return count < nodes.size() && nodes[count].is<node::Project>() && nodes[count].specification.contains("$project")
             ? count + 1
             : count;
}

class ExplanationWriter {
 public:
  ExplanationWriter(RunningQuery& query, const Explanation& explanation, Builder& out)
      : query_(query),
        explanation_(explanation),
        context_(query.execution().context),
        writer_(query.execution(), out),
        out_(out) {}

  void explain() {
    const std::int64_t started_ms = steady_ms();
    query_.rows().source().choose_plan();
    while (has_figures() && query_.next(all_rows) != nullptr) {
    }
    elapsed_ms_ = steady_ms() - started_ms;

    const ShownPlan plan = writer_.show(query_.plan());
    const std::size_t searching = explanation_.is_pipeline ? count_search_nodes(plan.nodes) : plan.nodes.size();
    if (searching == plan.nodes.size()) return write_search(plan, searching);
    out_.open_array("stages");
    if (searching > 0) {
      out_.open_document().open_document("$cursor");
      write_search(plan, searching);
      out_.close();
      if (has_figures()) out_.add("nReturned", Value::narrowest(plan.figures[searching - 1].statistics.rows));
      out_.close();
    }
    for (std::size_t position = searching; position < plan.nodes.size(); ++position) {
      out_.open_document();
      writer_.write_pipeline_stage(plan, position, has_figures());
      out_.close();
    }
    out_.close();
  }

 private:
  bool has_figures() const { return explanation_.verbosity != Verbosity::QueryPlanner; }

  void write_search(const ShownPlan& plan, std::size_t count) {
    out_.open_document("queryPlanner")
        .add("namespace", explanation_.collection_name)
        .add("parsedQuery", explanation_.filter);
    if (context_.collator() != nullptr) out_.add("collation", context_.collator()->specification());
    out_.open_array("rulesApplied");
    for (std::size_t row = 0; row < all_rules().size(); ++row) {
      if ((context_.applied_rules & bit_for(row)) != 0) out_.push(all_rules()[row].name);
    }
    out_.close();
    write_stages("winningPlan", plan, count, false);
    out_.open_array("rejectedPlans");
    const NodeStatistics& trial = *query_.execution().statistics_of(query_.plan()[0]);
    for (std::size_t rival = 0; rival < trial.rivals; ++rival) {
      if (rival == trial.winner) continue;
      const ShownPlan rejected = writer_.show(query_.plan(), rival);
      write_stages({}, rejected, count + rejected.nodes.size() - plan.nodes.size(), false);
    }
    out_.close().close();
    if (has_figures()) write_execution(plan, count);
  }

  void write_execution(const ShownPlan& plan, std::size_t count) {
    Examined examined;
    for (std::size_t position = 0; position < count; ++position)
      examined = examined + plan.figures[position].statistics.examined;
    const bool only_counts = !explanation_.is_pipeline && plan.nodes[count - 1].is<node::Count, node::TallyCount>();
    out_.open_document("executionStats").add("executionSuccess", true);
    out_.add("nReturned", Value::narrowest(only_counts ? 0 : plan.figures[count - 1].statistics.rows));
    out_.add("executionTimeMillis", Value::narrowest(elapsed_ms_));
    out_.add("totalKeysExamined", Value::narrowest(examined.keys))
        .add("totalDocsExamined", Value::narrowest(examined.documents()));
    write_stages("executionStages", plan, count, true);
    out_.close();
  }

  void write_stages(std::string_view name, const ShownPlan& plan, std::size_t count, bool with_figures) {
    const std::string_view write_stage = explanation_.write_stage;
    out_.open_document(name);
    if (!write_stage.empty()) {
      out_.add("stage", write_stage);
      const Value rows = Value::narrowest(plan.figures[count - 1].statistics.rows);
      if (with_figures) out_.add("nReturned", rows).add(write_stage == "DELETE" ? "nWouldDelete" : "nMatched", rows);
      out_.open_document("inputStage");
    }
    writer_.write_tree(plan, count, with_figures);
    if (!write_stage.empty()) out_.close();
    out_.close();
  }

  RunningQuery& query_;
  const Explanation& explanation_;
  const QueryContext& context_;
  PlanWriter writer_;
  Builder& out_;
  std::int64_t elapsed_ms_ = 0;
};

}  // namespace

void explain(RunningQuery& query, const Explanation& explanation, Builder& out) {
  ExplanationWriter(query, explanation, out).explain();
}

}  // namespace sheaf::query
