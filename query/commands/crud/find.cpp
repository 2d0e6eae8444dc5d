#include <algorithm>

#include "engine/base/fail.h"
#include "query/access/record_store.h"
#include "query/commands/crud/commands.h"
#include "query/exec/explain/explain.h"
#include "query/lang/common/path.h"
#include "query/plan/lower/query.h"
#include "query/service/cursor_batch.h"
#include "query/service/operation.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

struct FindRequest {
  explicit FindRequest(Operation& operation) : name(operation.target()) {
    Arguments& arguments = operation.arguments;
    arguments.refuse_null({"filter", "sort", "projection", "collation", "min", "max", "singleBatch", "allowDiskUse",
                           "returnKey", "showRecordId", "tailable", "awaitData", "noCursorTimeout",
                           "allowPartialResults", "oplogReplay"});
    filter = arguments.document_or_empty("filter");
    limit = arguments.count("limit").value_or(0);
    single_batch = arguments.flag("singleBatch");
    sort = arguments.document_or_empty("sort");
    projection = arguments.document_or_empty("projection");
    skip = arguments.count("skip").value_or(0);
    batch_size = arguments.count("batchSize");
    hint = arguments.any("hint");
    collation = arguments.document_or_empty("collation");
    let = arguments.document_or_empty("let");
    min = arguments.document_or_empty("min");
    max = arguments.document_or_empty("max");
    allow_disk_use = arguments.boolean("allowDiskUse").value_or(true);
    return_key = arguments.flag("returnKey");
    show_record_id = arguments.flag("showRecordId");
    tailable = arguments.flag("tailable");
    await_data = arguments.flag("awaitData");
    no_timeout = arguments.flag("noCursorTimeout");
    for (const std::string_view without_effect : {"allowPartialResults", "oplogReplay"}) arguments.flag(without_effect);
    arguments.finish();
    if (await_data && !tailable) fail(ErrorCode::FailedToParse, "awaitData needs tailable");
  }

  Namespace name;
  bson::DocumentView filter, sort, projection, collation, let, min, max;
  bson::ValueView hint;
  std::int64_t skip = 0;
  std::int64_t limit = 0;  // 0 is none.
  std::optional<std::int64_t> batch_size;
  bool single_batch = false, allow_disk_use = true, return_key = false, show_record_id = false;
  bool tailable = false, await_data = false, no_timeout = false;
};

Query compile(const FindRequest& request, const Collection* collection, QueryContext& context) {
  Query query{.filter = parse_query_filter(request.filter, collection, context.scope)};
  query.set_order(request.sort, request.hint);
  if (!request.min.empty()) query.hints.min = bson::Document::copy_of(request.min);
  if (!request.max.empty()) query.hints.max = bson::Document::copy_of(request.max);
  query.skip = static_cast<std::size_t>(request.skip);
  if (request.limit > 0) query.limit = static_cast<std::size_t>(request.limit);
  return query;
}

void check_tailable(const FindRequest& request, const Query& query, const Collection* collection, bool in_transaction) {
  if (in_transaction) {
    fail(ErrorCode::OperationNotSupportedInTransaction, "a transaction cannot open a tailable cursor");
  }
  if (!query.sort.empty() || query.hints.natural_order == storage::Direction::Backward || request.single_batch) {
    fail(ErrorCode::BadValue, "a tailable cursor reads forward in insertion order, and in more than a single batch");
  }
  if (collection != nullptr && !collection->options.cap) {
    fail(ErrorCode::BadValue, "a tailable cursor needs a capped collection");
  }
}

// Puts a scan that follows the collection in place of the Search and its Match.
void follow_collection(Plan& plan) {
  node::TailScan scan{plan[0].as<node::Search>()->collection};
  const auto* match = plan.size() > 1 ? plan[1].as<node::Match>() : nullptr;
  if (match != nullptr) scan.filter = match->conditions;
  replace_head(plan, match != nullptr ? 2 : 1, PlanNode(std::move(scan)));
}

void add_projection(const FindRequest& request, const CollectionPtr& collection, ProjectionPtr projection,
                    bool explains, Plan& plan) {
  if (request.return_key || request.show_record_id) {
    plan.emplace_back(node::Present{collection, std::move(projection), request.return_key, request.show_record_id});
    return;
  }
  if (!projection) return;
  const auto is_flag = [](bson::Field field) { return field.value.is_number() || field.value.is_bool(); };
  const auto sort = std::ranges::find_if(plan.rbegin(), plan.rend(), &PlanNode::is<node::Sort>);
  if (sort != plan.rend())
    sort->as<node::Sort>()->narrowing_may_show =
        std::all_of(request.projection.begin(), request.projection.end(), is_flag);
  plan.emplace_back(node::Project{std::move(projection)},
                    explains ? bson::Builder().add("$project", request.projection).finish() : bson::Document());
}

std::unique_ptr<Cursor> open_find(Operation& operation, const FindRequest& request, bool explains) {
  std::unique_ptr<Cursor> cursor = operation.new_cursor(request.name.full_name());
  QueryContext& context = cursor->context;
  const CollectionPtr collection = context.catalog.for_read(context.transaction, request.name, operation.interrupt);
  context.allow_disk_use = request.allow_disk_use;
  context.set_scope(collection.get(), request.collation, request.let);
  Query query = compile(request, collection.get(), context);
  const Filter filter = query.filter;
  cursor->collection_id = collection ? collection->id : 0;
  cursor->owner.never_times_out = request.no_timeout;

  const bool is_view = collection && collection->is_view();
  if ((is_view || (collection && collection->options.series)) &&
      (request.tailable || request.return_key || request.show_record_id)) {
    fail(ErrorCode::InvalidPipelineOperator,
         "a view or a time series takes none of tailable, returnKey and showRecordId");
  }
  if (request.tailable) check_tailable(request, query, collection.get(), operation.in_transaction);
  if (request.tailable && context.scope.known_metadata.is_from_search())
    fail(ErrorCode::BadValue, "a tailable cursor cannot have $text or $near");
  Plan plan = lower_query(context, collection, std::move(query));
  ProjectionPtr projection = parse_find_projection(request.projection, filter, context.scope);
  // As in MongoDB, there is nothing to follow in an empty collection, and the cursor closes at once.
  if (request.tailable && collection && RecordStore(context.transaction, *collection).size().count > 0) {
    cursor->is_tailable = true;
    cursor->awaits_data = request.await_data;
    follow_collection(plan);
  }
  add_projection(request, collection, std::move(projection), explains, plan);
  cursor->closes_when_exhausted = !is_view || request.limit > 0;
  cursor->query.emplace(context, std::move(plan), RunningQuery::Options{.records_statistics = explains});
  return cursor;
}

}  // namespace

void run_find(Operation& operation, bson::Builder& reply) {
  const FindRequest request(operation);
  add_first_batch(operation, open_find(operation, request, false), request.batch_size, reply, request.single_batch);
}

void explain_find(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  FindRequest request(operation);
  request.tailable = false;
  explain(*open_find(operation, request, true)->query, {verbosity, request.name.full_name(), request.filter}, reply);
}

}  // namespace sheaf::query
