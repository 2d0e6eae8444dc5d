#include "engine/base/fail.h"
#include "query/commands/crud/commands.h"
#include "query/commands/crud/write_batch.h"
#include "query/exec/explain/explain.h"
#include "query/exec/modify/insert.h"
#include "query/plan/lower/query.h"
#include "query/service/operation.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;

// An insert, update or delete command.
class WriteCommand {
 public:
  WriteCommand(Operation& operation, std::string_view batch_field)
      : name(operation.target()),
        context(read_write_options(operation)),
        batch(read_batch(operation, batch_field)),
        operation_(operation),
        runner_(operation, operation.arguments.boolean("ordered").value_or(true)) {
    name.series_of_buckets().value_or(name).check_creatable();
  }

  template <class Run>
  void run(Run run) {
    operation_.arguments.finish();
    runner_.run(batch.size(), run, [&](std::size_t index, const Error& error) {
      if (!errors_) errors_.emplace(bson::Type::Array);
      add_error_fields(error, errors_->open_document().add("index", static_cast<std::int32_t>(index)));
      errors_->close();
    });
  }

  // Parses every statement before it runs any, so that a malformed command changes nothing.
  void run_each(Statement (*parse)(bson::DocumentView), decltype(StatementList::report) report) {
    std::vector<Statement> statements;
    statements.reserve(batch.size());
    for (const bson::DocumentView given : batch)
      authorize_write(operation_, context, name, &statements.emplace_back(parse(given)));
    const StatementList list{
        .at = [&](std::size_t number) { return number < statements.size() ? &statements[number] : nullptr; },
        .report = std::move(report)};
    run([&](std::size_t& next) { run_statements(context, name, list, next); });
  }

  // Nobody reads the reply to an unacknowledged write, and MongoDB leaves it blank.
  bool is_acknowledged() const { return operation_.write_concern.is_acknowledged; }

  void add_outcome(std::int64_t count, Builder& reply) {
    reply.add("n", Value::narrowest(is_acknowledged() ? count : 0));
    if (errors_ && is_acknowledged()) reply.add("writeErrors", errors_->finish_value());
  }

  const Namespace name;
  const WriteContext context;
  const std::vector<bson::DocumentView> batch;

 private:
  Operation& operation_;
  BatchRunner runner_;
  std::optional<Builder> errors_;
};

Statement parse_update(bson::DocumentView given) {
  Arguments fields(given, "an update statement");
  Statement statement{.filter = fields.required("q", &Arguments::document)};
  read_update_options(fields, fields.required("u"), "c", statement);
  statement.multi = fields.flag("multi");
  statement.upsert = fields.flag("upsert");
  statement.sort = fields.document_or_empty("sort");
  read_search_options(fields, statement);
  fields.finish();
  return statement;
}

Statement parse_delete(bson::DocumentView given) {
  Arguments fields(given, "a delete statement");
  Statement statement{.filter = fields.required("q", &Arguments::document)};
  const bson::ValueView limit = fields.required("limit");
  statement.multi = !limit.is_number() || !limit.is_truthy();
  if (!statement.multi && !bson::equal(limit, Value(1))) fail(ErrorCode::FailedToParse, "a delete's limit is 0 or 1");
  read_search_options(fields, statement);
  fields.finish();
  return statement;
}

Statement parse_find_and_modify(Arguments& arguments) {
  Statement statement{.filter = arguments.document_or_empty("query"), .sort = arguments.document_or_empty("sort")};
  const bson::ValueView update = arguments.any("update");
  const bool remove = arguments.truth("remove").value_or(false);
  const bool wants_new = arguments.truth("new").value_or(false);
  statement.upsert = arguments.truth("upsert").value_or(false);
  statement.image = wants_new ? Statement::Image::After : Statement::Image::Before;
  statement.image_fields = arguments.document_or_empty("fields");
  read_search_options(arguments, statement);
  if (!update.is_missing()) read_update_options(arguments, update, "", statement);
  const bool has_unused_filters = arguments.array("arrayFilters").has_value();
  arguments.finish();
  if (remove != update.is_missing()) fail(ErrorCode::FailedToParse, "findAndModify takes either update or remove");
  if (remove && (statement.upsert || wants_new || has_unused_filters)) {
    fail(ErrorCode::FailedToParse, "findAndModify with remove takes no upsert, new or arrayFilters");
  }
  return statement;
}

// Finds what the statement would change, and changes nothing.
void explain_statement(Operation& operation, const Statement& statement, bson::DocumentView let, Verbosity verbosity,
                       Builder& reply) {
  const Namespace name = operation.target();
  authorize_write(operation, operation.writer(), name, &statement);
  const std::unique_ptr<Cursor> cursor = operation.new_cursor(name.full_name());
  QueryContext& context = cursor->context;
  const CollectionPtr collection = context.catalog.find(context.transaction, name);
  if (collection) collection->require_not_view();
  RunningQuery matches(context, lower_query(context, collection, query_of(statement, context, collection.get(), let)),
                       {.needs = needs_of(statement), .records_statistics = true});
  explain(matches, {verbosity, name.full_name(), statement.filter, false, statement.is_delete() ? "DELETE" : "UPDATE"},
          reply);
}

void explain_batch(Operation& operation, std::string_view batch_field, Statement (*parse)(bson::DocumentView),
                   Verbosity verbosity, Builder& reply) {
  const WriteCommand command(operation, batch_field);
  if (command.batch.size() != 1) fail(ErrorCode::InvalidLength, "explain takes a batch of one statement");
  explain_statement(operation, parse(command.batch[0]), command.context.let, verbosity, reply);
}

}  // namespace

void run_insert(Operation& operation, Builder& reply) {
  WriteCommand command(operation, "documents");
  authorize_write(operation, command.context, command.name, nullptr);
  std::size_t inserted = 0;
  command.run([&](std::size_t& next) {
    insert_documents(command.context, command.name, command.batch, next, [&](std::size_t /*item*/) { ++inserted; });
  });
  command.add_outcome(operation.trace.inserted.emplace(inserted), reply);
}

void run_update(Operation& operation, Builder& reply) {
  WriteCommand command(operation, "updates");
  StatementResult total;
  std::optional<Builder> upserted;
  operation.trace.upserted = 0;
  command.run_each(parse_update, [&](std::size_t number, const StatementResult& result) {
    total.matched += result.affected();
    total.modified += result.modified;
    if (result.upserted_id.is_missing()) return;
    if (!upserted) upserted.emplace(bson::Type::Array);
    ++*operation.trace.upserted;
    upserted->open_document().add("index", static_cast<std::int32_t>(number)).add("_id", result.upserted_id).close();
  });
  operation.trace.modified = total.modified;
  operation.trace.matched = total.matched - *operation.trace.upserted;
  command.add_outcome(total.matched, reply);
  if (upserted && command.is_acknowledged()) reply.add("upserted", upserted->finish_value());
  reply.add("nModified", Value::narrowest(command.is_acknowledged() ? total.modified : 0));
}

void run_delete(Operation& operation, Builder& reply) {
  WriteCommand command(operation, "deletes");
  std::int64_t deleted = 0;
  command.run_each(parse_delete,
                   [&](std::size_t /*number*/, const StatementResult& result) { deleted += result.matched; });
  command.add_outcome(operation.trace.deleted.emplace(deleted), reply);
}

void run_find_and_modify(Operation& operation, Builder& reply) {
  const WriteContext context = read_write_options(operation);
  const Statement statement = parse_find_and_modify(operation.arguments);
  const Namespace name = operation.target();
  authorize_write(operation, context, name, &statement);
  const StatementResult result = run_statement(context, name, statement);
  (statement.is_delete() ? operation.trace.deleted : operation.trace.matched) = result.matched;
  if (!statement.is_delete()) operation.trace.modified = result.modified;
  reply.open_document("lastErrorObject").add("n", Value::narrowest(result.affected()));
  if (!statement.is_delete()) reply.add("updatedExisting", result.matched > 0).add("upserted", result.upserted_id);
  reply.close().add("value", result.image ? result.image->as_value() : bson::null);
}

void explain_update(Operation& operation, Verbosity verbosity, Builder& reply) {
  explain_batch(operation, "updates", parse_update, verbosity, reply);
}

void explain_delete(Operation& operation, Verbosity verbosity, Builder& reply) {
  explain_batch(operation, "deletes", parse_delete, verbosity, reply);
}

void explain_find_and_modify(Operation& operation, Verbosity verbosity, Builder& reply) {
  const bson::DocumentView let = read_write_options(operation).let;
  explain_statement(operation, parse_find_and_modify(operation.arguments), let, verbosity, reply);
}

}  // namespace sheaf::query
