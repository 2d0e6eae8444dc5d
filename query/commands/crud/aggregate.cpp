#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/order.h"
#include "query/commands/crud/explain.h"
#include "query/commands/diagnostics/current_operations.h"
#include "query/pipeline/change_stream.h"
#include "query/pipeline/compiler.h"
#include "query/service/auth/peer.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

std::optional<std::string_view> read_source(const Operation& operation) {
  if (operation.subject.is_number()) {
    if (bson::equal(operation.subject, bson::Value(1))) return std::nullopt;
    fail(ErrorCode::BadValue, "aggregate takes the name of a collection, or 1");
  }
  if (!operation.subject.is_string()) fail(ErrorCode::TypeMismatch, "aggregate takes the name of a collection, or 1");
  if (operation.subject.as_string() == no_collection) fail(ErrorCode::InvalidNamespace, "that name is reserved");
  return operation.subject.as_string();
}

struct AggregateRequest {
  explicit AggregateRequest(Operation& operation)
      : source(read_source(operation)), name(operation.database, source.value_or(no_collection)) {
    Arguments& arguments = operation.arguments;
    stages = arguments.required("pipeline");
    cursor = arguments.any("cursor");
    if (!cursor.is_missing() && !cursor.is_document()) fail(ErrorCode::TypeMismatch, "'cursor' must be a document");
    explain = arguments.flag("explain");
    hint = arguments.any("hint");
    collation = arguments.document_or_empty("collation");
    let = arguments.document_or_empty("let");
    allow_disk_use = arguments.boolean("allowDiskUse").value_or(true);
    bypass_validation = arguments.truth("bypassDocumentValidation").value_or(false);
    arguments.finish();
    // Before anything reveals whether the collection exists. The compiler requires the rest.
    if (source) operation.rights.require(Privilege::Describe, operation.database);
  }

  bool watches() const {
    const bson::ValueView first = stages.is_array() ? stages.as_array()[0] : bson::ValueView();
    return first.is_document() && first.as_document().front().name == "$changeStream";
  }

  // Only a last stage can write.
  bool writes() const {
    std::string_view last;
    for (const bson::ValueView stage : stages.is_array() ? stages.as_array() : bson::ArrayView()) {
      if (stage.is_document()) last = stage.as_document().front().name;
    }
    return last == "$out" || last == "$merge";
  }

  std::optional<std::string_view> source;
  Namespace name;
  bson::ValueView stages, cursor, hint;
  bson::DocumentView collation, let;
  bool explain = false, allow_disk_use = true, bypass_validation = false;
};

Draft compile(Operation& operation, const AggregateRequest& request, Context& context) {
  Compiler compiler(context, operation.rights, request.bypass_validation);
  compiler.list_operations = std::bind_front(current_operations, std::ref(operation));
  Draft draft = compiler.compile(operation.database, request.source, request.stages, Compiler::Place::Command);
  if (draft.stream) operation.rights.require(Privilege::Read, draft.stream->database);
  return draft;
}

std::unique_ptr<Cursor> open_stream(Operation& operation, const AggregateRequest& request) {
  using Level = ReadConcern::Level;
  const Level level = operation.read_concern.level;
  if (!operation.in_transaction && level != Level::Local && level != Level::Majority) {
    fail(ErrorCode::InvalidOptions, "a change stream always has the read concern majority");
  }
  std::unique_ptr<Cursor> cursor = operation.new_cursor(request.name.full_name());
  cursor->context.set_scope(nullptr, request.collation, request.let);
  auto stream = std::make_unique<ChangeStream>(cursor->context, compile(operation, request, cursor->context));
  cursor->stream = stream.get();
  cursor->stage = std::move(stream);
  cursor->is_tailable = cursor->awaits_data = true;
  return cursor;
}

struct OpenedAggregate {
  std::unique_ptr<Cursor> cursor;
  Execution* execution = nullptr;  // The cursor's stage.
  bool writes = false;
};

OpenedAggregate open_aggregate(Operation& operation, const AggregateRequest& request) {
  OpenedAggregate opened{.cursor = operation.new_cursor(request.name.full_name())};
  Context& context = opened.cursor->context;
  const CollectionPtr source =
      request.source ? context.catalog.for_read(context.transaction, request.name, operation.interrupt) : nullptr;
  context.allow_disk_use = request.allow_disk_use;
  context.set_scope(source.get(), request.collation, request.let);
  Draft draft = compile(operation, request, context);
  if (draft.stream) fail(ErrorCode::NotImplemented, "Sheaf does not explain $changeStream");
  opened.writes = draft.writes;
  if (draft.writes && operation.read_concern.level == ReadConcern::Level::Linearizable) {
    fail(ErrorCode::InvalidOptions, "a pipeline that writes cannot have the read concern linearizable");
  }
  auto execution = std::make_unique<Execution>(context, Pipeline(std::move(draft), request.hint));
  // As in MongoDB, dropping the collection ends the cursor, unless a stage such as $group may have read it all.
  const auto streams = [](const Step& step) {
    return step.effect.is_one_to_one || step.as<Filter>() || step.as<Step::Skip>() || step.as<Step::Limit>();
  };
  if (source && std::ranges::all_of(execution->pipeline().steps_after_search(), streams)) {
    opened.cursor->collection_id = source->id;
  }
  opened.execution = execution.get();
  opened.cursor->stage = std::move(execution);
  return opened;
}

// A pipeline that is all search reads as the explanation of a find does. Any other is a list of stages.
void add_pipeline_explanation(Operation& operation, const AggregateRequest& request, Verbosity verbosity,
                              bson::Builder& reply) {
  const OpenedAggregate opened = open_aggregate(operation, request);
  if (opened.writes) verbosity = Verbosity::QueryPlanner;  // An explanation changes nothing.
  const Pipeline& pipeline = opened.execution->pipeline();
  Explanation explanation{.collection_name = request.name.full_name(),
                          .filter = pipeline.filter_specification(),
                          .matches = &opened.execution->search(),
                          .execute = [&] { return drain(*opened.execution); }};
  std::span<const Step> rest = pipeline.steps_after_search();
  for (; !rest.empty() && (rest[0].as<Step::Limit>() || rest[0].as<Step::Skip>()); rest = rest.subspan(1)) {
    const bool limits = rest[0].as<Step::Limit>() != nullptr;
    bson::Builder fields;
    fields.add(limits ? "limitAmount" : "skipAmount", rest[0].specification.front().value);
    explanation.stages.insert(explanation.stages.begin(),
                              {.name = limits ? "LIMIT" : "SKIP", .fields = fields.finish()});
  }
  if (rest.empty()) return add_explanation(explanation, opened.cursor->context, verbosity, reply);

  reply.open_array("stages");
  if (pipeline.reads_collection()) {
    add_explanation(explanation, opened.cursor->context, verbosity, reply.open_document().open_document("$cursor"));
    reply.close().close();
  }
  for (const Step& step : rest) reply.push(step.specification);
  reply.close();
}

}  // namespace

void run_aggregate(Operation& operation, bson::Builder& reply) {
  operation.only_reads = true;
  const AggregateRequest request(operation);
  if (operation.peer != nullptr && !request.writes()) {
    operation.interrupt.stop_on_disconnect(operation.peer->disconnect_probe);
  }
  if (request.explain) {
    if (operation.in_transaction) fail(ErrorCode::OperationNotSupportedInTransaction, "a transaction cannot explain");
    return add_pipeline_explanation(operation, request, Verbosity::QueryPlanner, reply.add("explainVersion", "1"));
  }
  if (request.cursor.is_missing()) {
    fail(ErrorCode::FailedToParse, "aggregate needs the option 'cursor', which may be empty");
  }
  const std::optional<std::int64_t> batch_size = batch_size_in(request.cursor.as_document());
  if (request.watches()) return add_first_batch(operation, open_stream(operation, request), batch_size, reply);
  OpenedAggregate opened = open_aggregate(operation, request);
  operation.only_reads = !opened.writes;
  // A write is done by this request, under its write concern, even if it asks for an empty first batch.
  add_first_batch(operation, std::move(opened.cursor), opened.writes ? std::nullopt : batch_size, reply);
}

void explain_aggregate(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  add_pipeline_explanation(operation, AggregateRequest(operation), verbosity, reply);
}

}  // namespace sheaf::query
