#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/order.h"
#include "query/commands/crud/commands.h"
#include "query/commands/diagnostics/current_operations.h"
#include "query/commands/guarded_host.h"
#include "query/commands/sessions/session_listing.h"
#include "query/exec/explain/explain.h"
#include "query/plan/lower/pipeline.h"
#include "query/plan/lower/query.h"
#include "query/plan/node_properties.h"
#include "query/service/auth/peer.h"
#include "query/service/changes/change_stream.h"
#include "query/service/cursor_batch.h"
#include "query/service/operation.h"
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
    arguments.refuse_null({"explain", "allowDiskUse"});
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
    if (source) GuardedHost(operation.rights).require(PipelineHost::access_to_source(stages), name);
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

// Lowers a command's pipeline, which may watch or report on the server.
class AggregateHost final : public GuardedHost {
 public:
  AggregateHost(Operation& operation, const AggregateRequest& request)
      : GuardedHost(operation.rights, request.bypass_validation), operation_(operation), request_(request) {}

  LoweredPipeline lower(QueryContext& context) {
    return PipelineLowering(context, *this)
        .lower(operation_.database, request_.source, request_.stages, PipelineLowering::Place::Command);
  }

  const StreamOptions& stream() const { return *stream_; }  // Of a pipeline that watches.

 private:
  std::optional<std::vector<bson::Document>> report(std::string_view stage, bson::DocumentView options) override {
    return stage == "$currentOp" ? list_current_operations(operation_, options) : list_sessions(operation_, options);
  }

  void watch(bson::DocumentView options, std::string_view database, std::string_view collection) override {
    stream_ = StreamOptions::parse(options, database, collection);
    for (const Action action : {Action::ChangeStream, Action::Find})
      operation_.rights.require(action, stream_->database, stream_->collection);
  }

  Operation& operation_;
  const AggregateRequest& request_;
  std::optional<StreamOptions> stream_;
};

std::unique_ptr<Cursor> open_stream(Operation& operation, const AggregateRequest& request) {
  using Level = ReadConcern::Level;
  const Level level = operation.read_concern.level;
  if (!operation.in_transaction && level != Level::Local && level != Level::Majority) {
    fail(ErrorCode::InvalidOptions, "a change stream always has the read concern majority");
  }
  std::unique_ptr<Cursor> cursor = operation.new_cursor(request.name.full_name());
  cursor->context.set_scope(nullptr, request.collation, request.let);
  AggregateHost host(operation, request);
  LoweredPipeline pipeline = host.lower(cursor->context);
  StreamOptions options = host.stream();
  options.splits_events = pipeline.splits_events;
  cursor->stream = std::make_unique<ChangeStream>(cursor->context, options, std::move(pipeline.plan));
  cursor->is_tailable = cursor->awaits_data = true;
  return cursor;
}

struct OpenedAggregate {
  std::unique_ptr<Cursor> cursor;
  bool writes = false;
};

// As in MongoDB, dropping the collection ends the cursor, unless a stage such as $group may have read it all.
bool streams_from_collection(const Plan& plan) {
  const auto is_search = [](const PlanNode& node) { return node.is<node::Match, node::Sort>(); };
  const auto streams = [](const PlanNode& node) {
    return is_one_to_one(node) || node.is<node::Match, node::Skip, node::Limit>();
  };
  return plan[0].is<node::Search>() &&
         std::all_of(std::find_if_not(plan.begin() + 1, plan.end(), is_search), plan.end(), streams);
}

OpenedAggregate open_aggregate(Operation& operation, const AggregateRequest& request, bool explains) {
  OpenedAggregate opened{.cursor = operation.new_cursor(request.name.full_name())};
  QueryContext& context = opened.cursor->context;
  const CollectionPtr source =
      request.source ? context.catalog.for_read(context.transaction, request.name, operation.interrupt) : nullptr;
  context.allow_disk_use = request.allow_disk_use;
  context.set_scope(source.get(), request.collation, request.let);
  auto [plan, source_nodes, writes, watches, splits_events] = AggregateHost(operation, request).lower(context);
  if (watches) fail(ErrorCode::NotImplemented, "Sheaf does not explain $changeStream");
  opened.writes = writes;
  if (writes && operation.read_concern.level == ReadConcern::Level::Linearizable) {
    fail(ErrorCode::InvalidOptions, "a pipeline that writes cannot have the read concern linearizable");
  }
  Query hinted;
  hinted.set_order({}, request.hint);
  if (auto* search = plan[0].as<node::Search>(); search != nullptr && search->hints.is_empty())
    search->hints = std::move(hinted.hints);
  if (source && streams_from_collection(plan)) opened.cursor->collection_id = source->id;
  opened.cursor->closes_when_exhausted = false;
  opened.cursor->query.emplace(context, std::move(plan), RunningQuery::Options{.records_statistics = explains});
  return opened;
}

void explain_pipeline(Operation& operation, const AggregateRequest& request, Verbosity verbosity,
                      bson::Builder& reply) {
  const OpenedAggregate opened = open_aggregate(operation, request, true);
  const bson::ValueView first = request.stages.as_array()[0];
  const bson::ValueView filter = first.is_document() ? first.as_document()["$match"] : bson::ValueView();
  explain(*opened.cursor->query,
          {.verbosity = opened.writes ? Verbosity::QueryPlanner : verbosity,  // An explanation changes nothing.
           .collection_name = request.name.full_name(),
           .filter = filter.is_document() ? filter.as_document() : bson::DocumentView(),
           .is_pipeline = true},
          reply);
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
    return explain_pipeline(operation, request, Verbosity::QueryPlanner, reply.add("explainVersion", "1"));
  }
  if (request.cursor.is_missing()) {
    fail(ErrorCode::FailedToParse, "aggregate needs the option 'cursor', which may be empty");
  }
  const std::optional<std::int64_t> batch_size = batch_size_in(request.cursor.as_document());
  if (request.watches()) return add_first_batch(operation, open_stream(operation, request), batch_size, reply);
  if (request.writes()) {
    operation.check_may_write();
    operation.instance.engine.write_gate().pass(operation.interrupt);
  }
  OpenedAggregate opened = open_aggregate(operation, request, false);
  operation.only_reads = !opened.writes;
  // A write is done by this request, under its write concern, even if it asks for an empty first batch.
  add_first_batch(operation, std::move(opened.cursor), opened.writes ? std::nullopt : batch_size, reply);
}

void explain_aggregate(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  explain_pipeline(operation, AggregateRequest(operation), verbosity, reply);
}

}  // namespace sheaf::query
