#include "query/exec/explain/explain.h"
#include "engine/base/fail.h"
#include "query/commands/commands.h"
#include "query/commands/crud/commands.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

Verbosity parse_verbosity(std::string_view name) {
  if (name == "queryPlanner") return Verbosity::QueryPlanner;
  if (name == "executionStats" || name == "allPlansExecution") return Verbosity::ExecutionStats;
  fail(ErrorCode::BadValue, "the verbosity is queryPlanner, executionStats or allPlansExecution");
}

}  // namespace

void run_explain(Operation& operation, bson::Builder& reply) {
  operation.require_subject();
  if (!operation.subject.is_document()) fail(ErrorCode::TypeMismatch, "explain takes a command");
  const bson::DocumentView inner = operation.subject.as_document();
  const Verbosity verbosity = parse_verbosity(operation.arguments.string("verbosity").value_or("allPlansExecution"));
  operation.arguments.finish();

  operation.read_command(inner);
  const Command& command = find_command(operation.name);
  if (command.explain == nullptr) fail(ErrorCode::IllegalOperation, "{} cannot be explained", command.name);
  operation.authorize(command);
  operation.arguments.ignore({"$db", "$readPreference", "comment", "lsid", "maxTimeMS", "readConcern", "writeConcern",
                              "apiVersion", "apiStrict", "apiDeprecationErrors"});
  command.explain(operation, verbosity, reply.add("explainVersion", "1"));
  reply.add("command", inner);
}

}  // namespace sheaf::query
