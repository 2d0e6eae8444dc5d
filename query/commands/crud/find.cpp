#include <algorithm>

#include "engine/base/fail.h"
#include "query/commands/crud/explain.h"
#include "query/exec/basic_stages.h"
#include "query/lang/common/path.h"
#include "query/pipeline/views.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

// Unlike other options, these cannot be null: a null filter is more likely a mistake than a wish for everything.
bson::DocumentView read_document(Arguments& arguments, std::string_view name) {
  const bson::ValueView value = arguments.any(name);
  if (!value.is_missing() && !value.is_document()) fail(ErrorCode::TypeMismatch, "find: '{}' must be a document", name);
  return value.is_missing() ? bson::DocumentView() : value.as_document();
}

struct FindRequest {
  explicit FindRequest(Operation& operation) : name(operation.target()) {
    Arguments& arguments = operation.arguments;
    filter = read_document(arguments, "filter");
    limit = arguments.count("limit").value_or(0);
    single_batch = arguments.flag("singleBatch");
    sort = read_document(arguments, "sort");
    projection = read_document(arguments, "projection");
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
    arguments.ignore({"allowPartialResults", "oplogReplay"});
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

Query compile(const FindRequest& request, Context& context) {
  Query query{.filter = Filter::parse(request.filter, context.scope)};
  query.set_order(request.sort, request.hint);
  if (!request.min.empty()) query.min = bson::Document::copy_of(request.min);
  if (!request.max.empty()) query.max = bson::Document::copy_of(request.max);
  if (request.limit > 0) query.limit = static_cast<std::size_t>(request.limit) + static_cast<std::size_t>(request.skip);
  return query;
}

// Without a limit, MongoDB sorts after a plain inclusion that keeps every sorted path. That shows only if it includes a
// dotted path: it drops the scalars of an array on the way, which would have sorted as null.
bool sorts_projected_documents(const FindRequest& request, const SortPattern& sort) {
  const bson::DocumentView fields = request.projection;
  const auto is_flag = [](bson::Field field) { return field.value.is_number() || field.value.is_bool(); };
  const auto including = [&](const std::string& path) {
    return std::find_if(fields.begin(), fields.end(), [&](bson::Field field) {
      return field.value.is_truthy() && starts_with_path(path, field.name);
    });
  };
  if (request.limit > 0 || !std::all_of(fields.begin(), fields.end(), is_flag)) return false;
  bool shows = false;
  for (const std::string& path : sort.paths()) {
    const auto field = including(path);
    if (field == fields.end() && (path != "_id" || fields.contains("_id"))) return false;
    shows = shows || (field != fields.end() && count_parts(field->name) > 1);
  }
  return shows;
}

void check_tailable(const FindRequest& request, const Query& query, const Collection* collection, bool in_transaction) {
  if (in_transaction) {
    fail(ErrorCode::OperationNotSupportedInTransaction, "a transaction cannot open a tailable cursor");
  }
  if (!query.sort.empty() || query.natural_order == storage::Direction::Backward || request.single_batch) {
    fail(ErrorCode::BadValue, "a tailable cursor reads forward in insertion order, and in more than a single batch");
  }
  if (collection != nullptr && !collection->options.cap) {
    fail(ErrorCode::BadValue, "a tailable cursor needs a capped collection");
  }
}

// These two show more than the document, so they take the place of a projection stage.
RecordPresenter presenter_for(const FindRequest& request, Context& context, const ProjectionPtr& projection) {
  if (!request.return_key && !request.show_record_id) return {};
  return [&context, projection, key = request.return_key, id = request.show_record_id](const Matches& matches,
                                                                                       const Record& record) {
    bson::Builder out;
    if (key) {
      out.add_fields(matches.index_key_of(record.document));
    } else if (projection) {
      projection->apply(record.document, context.environment, out);
    } else {
      out.add_fields(record.document);
    }
    if (id) out.add("$recordId", static_cast<std::int64_t>(record.id));
    return out.finish();
  };
}

struct OpenedFind {
  std::unique_ptr<Cursor> cursor;
  const Matches* matches = nullptr;  // Null for a tailable cursor and for a view.
  Execution* view = nullptr;
};

OpenedFind open_find(Operation& operation, const FindRequest& request) {
  OpenedFind opened{.cursor = operation.new_cursor(request.name.full_name())};
  Cursor& cursor = *opened.cursor;
  Context& context = cursor.context;
  const CollectionPtr collection = context.catalog.for_read(context.transaction, request.name, operation.interrupt);
  context.allow_disk_use = request.allow_disk_use;
  context.set_scope(collection.get(), request.collation, request.let);
  Query query = compile(request, context);
  ProjectionPtr projection = parse_find_projection(request.projection, query.filter, context.scope);
  cursor.collection_id = collection ? collection->id : 0;
  cursor.owner.never_times_out = request.no_timeout;

  const bool is_view = collection && collection->is_view();
  if (request.tailable && !is_view) check_tailable(request, query, collection.get(), operation.in_transaction);
  if (is_view) {
    if (request.tailable || request.return_key || request.show_record_id) {
      fail(ErrorCode::InvalidPipelineOperator, "a view takes none of tailable, returnKey and showRecordId");
    }
    std::unique_ptr<Execution> view = open_view(context, *collection, std::move(query), request.filter);
    opened.view = view.get();
    cursor.stage = std::move(view);
  } else if (request.tailable && collection && context.transaction.get_tally(collection->size_key()).count > 0) {
    // As in MongoDB, there is nothing to follow in an empty collection, and the cursor closes at once.
    cursor.is_tailable = true;
    cursor.awaits_data = request.await_data;
    cursor.stage = make_tailing_stage(context, collection, std::move(query.filter));
  } else {
    if (sorts_projected_documents(request, query.sort)) query.sort_projection = projection;
    auto matches = std::make_unique<Matches>(context, collection, std::move(query));
    opened.matches = matches.get();
    RecordPresenter presenter = presenter_for(request, context, projection);
    if (presenter) projection = nullptr;
    cursor.stage = make_matches_stage(std::move(matches), std::move(presenter));
  }
  if (request.skip > 0) cursor.stage = make_skip_stage(std::move(cursor.stage), request.skip);
  if (request.limit > 0) cursor.stage = make_limit_stage(std::move(cursor.stage), request.limit);
  if (projection) cursor.stage = make_projection_stage(context, std::move(cursor.stage), std::move(projection));
  return opened;
}

}  // namespace

void run_find(Operation& operation, bson::Builder& reply) {
  const FindRequest request(operation);
  add_first_batch(operation, open_find(operation, request).cursor, request.batch_size, reply, request.single_batch);
}

void explain_find(Operation& operation, Verbosity verbosity, bson::Builder& reply) {
  FindRequest request(operation);
  request.tailable = false;
  const OpenedFind opened = open_find(operation, request);
  Explanation explanation{.collection_name = request.name.full_name(),
                          .filter = request.filter,
                          .matches = opened.view != nullptr ? &opened.view->search() : opened.matches,
                          .execute = [&] { return drain(*opened.cursor->stage); }};
  const auto add_stage = [&](std::string_view stage, std::string_view field, bson::ValueView value) {
    explanation.stages.push_back({.name = stage, .fields = bson::Builder().add(field, value).finish()});
  };
  if (!request.projection.empty()) add_stage("PROJECTION_DEFAULT", "transformBy", request.projection.as_value());
  if (request.limit > 0) add_stage("LIMIT", "limitAmount", bson::Value::narrowest(request.limit));
  if (request.skip > 0) add_stage("SKIP", "skipAmount", bson::Value::narrowest(request.skip));
  add_explanation(explanation, opened.cursor->context, verbosity, reply);
}

}  // namespace sheaf::query
