#include "query/commands/crud/explain.h"

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;

std::string_view direction_name(storage::Direction direction) {
  return direction == storage::Direction::Forward ? "forward" : "backward";
}

// Writes plans as MongoDB's trees of stages.
class PlanWriter {
 public:
  PlanWriter(const Explanation& explanation, Builder& out) : explanation_(explanation), out_(out) {}

  // Into the open document.
  void write(const Plan* plan) {
    if (plan == nullptr) {
      out_.add("stage", "EOF");
      return;
    }
    const Query& query = explanation_.matches->query();
    for (const ExplainedStage& stage : explanation_.stages) descend(stage.name, stage.fields);
    if (!plan->is_sorted) descend("SORT", sort_fields(query));
    const bson::Document filter =
        plan->is_exact ? bson::Document() : Builder().add("filter", explanation_.filter).finish();
    if (plan->scans.empty()) {
      out_.add("stage", "COLLSCAN").add_fields(filter).add("direction", direction_name(plan->direction));
    } else {
      if (!explanation_.only_counts || !plan->is_exact) descend("FETCH", filter);
      write_scans(*plan, query);
    }
    for (; depth_ > 0; --depth_) out_.close();
  }

 private:
  void descend(std::string_view stage, bson::DocumentView fields) {
    out_.add("stage", stage).add_fields(fields).open_document("inputStage");
    ++depth_;
  }

  static bson::Document sort_fields(const Query& query) {
    Builder fields;
    fields.open_document("sortPattern");
    for (std::size_t field = 0; field < query.sort.paths().size(); ++field) {
      fields.add(query.sort.paths()[field], query.sort.is_descending(field) ? -1 : 1);
    }
    fields.close();
    if (query.limit) fields.add("limitAmount", Value::narrowest(static_cast<std::int64_t>(*query.limit)));
    return fields.finish();
  }

  void write_scans(const Plan& plan, const Query& query) {
    if (plan.scans.size() == 1) return write_scan(plan.scans[0]);
    out_.add("stage", plan.is_sorted && !query.sort.empty() ? "SORT_MERGE" : "OR").open_array("inputStages");
    for (const IndexScan& scan : plan.scans) {
      out_.open_document();
      write_scan(scan);
      out_.close();
    }
    out_.close();
  }

  void write_scan(const IndexScan& scan) {
    const IndexSpec& spec = scan.index->spec();
    out_.add("stage", "IXSCAN").add("keyPattern", spec.key).add("indexName", spec.name);
    out_.add("isMultiKey", scan.index->is_multikey()).add("isUnique", spec.is_unique());
    out_.add("isSparse", spec.is_sparse()).add("isPartial", spec.partial_filter.has_value());
    out_.add("indexVersion", spec.version).add("direction", direction_name(scan.direction));
    out_.open_document("indexBounds");
    for (std::size_t field = 0; field < scan.fields.size() && !scan.range; ++field) {
      const IndexSpec::FieldKind kind = spec.kinds[field];
      const bool falling =
          (kind == IndexSpec::FieldKind::Descending) == (scan.direction == storage::Direction::Forward);
      const Intervals& intervals = scan.fields[field];
      out_.open_array(kind == IndexSpec::FieldKind::Wildcard ? scan.wildcard_path : spec.paths[field]);
      for (std::size_t at = 0; at < intervals.size(); ++at) {
        out_.push(intervals[falling ? intervals.size() - 1 - at : at].to_string(falling));
      }
      out_.close();
    }
    out_.close();
  }

  const Explanation& explanation_;
  Builder& out_;
  int depth_ = 0;
};

Verbosity parse_verbosity(std::string_view name) {
  if (name == "queryPlanner") return Verbosity::QueryPlanner;
  if (name == "executionStats" || name == "allPlansExecution") return Verbosity::ExecutionStats;
  fail(ErrorCode::BadValue, "the verbosity is queryPlanner, executionStats or allPlansExecution");
}

}  // namespace

void add_explanation(const Explanation& explanation, const Context& context, Verbosity verbosity, Builder& out) {
  const std::vector<Plan>& plans = explanation.matches->plans();
  const Plan* winner = plans.empty() ? nullptr : plans.data();
  PlanWriter writer(explanation, out);

  out.open_document("queryPlanner")
      .add("namespace", explanation.collection_name)
      .add("parsedQuery", explanation.filter);
  if (context.collator() != nullptr) out.add("collation", context.collator()->specification());
  out.open_document("winningPlan");
  writer.write(winner);
  out.close().open_array("rejectedPlans");
  for (std::size_t at = 1; at < plans.size(); ++at) {
    out.open_document();
    writer.write(&plans[at]);
    out.close();
  }
  out.close().close();
  if (verbosity == Verbosity::QueryPlanner) return;

  const std::int64_t started_ms = steady_ms();
  const Value returned = Value::narrowest(explanation.execute());
  out.open_document("executionStats").add("executionSuccess", true).add("nReturned", returned);
  out.add("executionTimeMillis", Value::narrowest(steady_ms() - started_ms));
  out.add("totalKeysExamined", Value::narrowest(context.keys_examined));
  out.add("totalDocsExamined", Value::narrowest(context.documents_examined));
  out.open_document("executionStages").add("nReturned", returned);
  writer.write(winner);
  out.close().close();
}

void run_explain(Operation& operation, Builder& reply) {
  if (!operation.subject.is_document()) fail(ErrorCode::TypeMismatch, "explain takes a command");
  const bson::DocumentView inner = operation.subject.as_document();
  const Verbosity verbosity = parse_verbosity(operation.arguments.string("verbosity").value_or("allPlansExecution"));
  operation.arguments.finish();

  operation.read_command(inner);
  const Command& command = find_command(operation.name);
  if (command.explain == nullptr) fail(ErrorCode::IllegalOperation, "{} cannot be explained", command.name);
  operation.rights.require(command.privilege, operation.database);
  operation.arguments.ignore({"$db", "$readPreference", "comment", "lsid", "maxTimeMS", "readConcern", "writeConcern"});
  command.explain(operation, verbosity, reply.add("explainVersion", "1"));
  reply.add("command", inner);
}

}  // namespace sheaf::query
