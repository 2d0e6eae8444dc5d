#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/commands/crud/commands.h"
#include "query/commands/crud/write_batch.h"
#include "query/exec/modify/insert.h"
#include "query/service/cursor_batch.h"
#include "query/service/replies.h"

namespace sheaf::query {
namespace {

using bson::Builder;
using bson::Value;

struct BulkOperation {
  std::size_t name = 0;                // A position in nsInfo.
  std::optional<Statement> statement;  // Nothing for an insert.
  bson::DocumentView document;
};

std::vector<Namespace> read_names(Operation& operation) {
  std::vector<Namespace> names;
  for (const bson::DocumentView entry : operation.documents("nsInfo")) {
    Arguments fields(entry, "nsInfo");
    names.push_back(Namespace::parse(fields.required("ns", &Arguments::string)));
    fields.finish();
  }
  return names;
}

BulkOperation parse_operation(bson::DocumentView given, std::size_t name_count) {
  const std::string_view kind = given.front().name;
  Arguments fields(given, "a bulkWrite operation");
  if (kind != "insert" && kind != "update" && kind != "delete") {
    fail(ErrorCode::IDLUnknownField, "a bulkWrite operation starts with insert, update or delete");
  }
  BulkOperation parsed{.name = static_cast<std::size_t>(fields.required(kind, &Arguments::count))};
  if (parsed.name >= name_count) fail(ErrorCode::BadValue, "nsInfo has no entry {}", parsed.name);
  if (kind == "insert") {
    parsed.document = fields.required("document", &Arguments::document);
  } else {
    Statement& statement = parsed.statement.emplace();
    statement.filter = fields.required("filter", &Arguments::document);
    statement.multi = fields.flag("multi");
    read_search_options(fields, statement);
    if (kind == "update") {
      read_update_options(fields, fields.required("updateMods"), "constants", statement);
      statement.upsert = fields.flag("upsert");
      statement.sort = fields.document_or_empty("sort");
    }
  }
  fields.finish();
  return parsed;
}

// The totals of the reply, and the document that its cursor has for each operation.
class Results {
 public:
  explicit Results(bool errors_only) : errors_only_(errors_only) {}

  void add_insert(std::size_t index) {
    ++inserted_;
    if (!errors_only_) documents.push_back(start(1.0, index).add("n", 1).finish());
  }

  void add_statement(std::size_t index, const Statement& statement, const StatementResult& result) {
    (statement.is_delete() ? deleted_ : matched_) += result.matched;
    modified_ += result.modified;
    upserted_ += result.affected() - result.matched;
    if (errors_only_) return;
    Builder out = start(1.0, index);
    out.add("n", Value::narrowest(result.affected()));
    if (!statement.is_delete()) out.add("nModified", Value::narrowest(result.modified));
    if (!result.upserted_id.is_missing()) out.open_document("upserted").add("_id", result.upserted_id).close();
    documents.push_back(out.finish());
  }

  void add_error(std::size_t index, bool is_update, const Error& error) {
    ++errors_;
    Builder out = start(0.0, index);
    add_error_fields(error, out);
    out.add("n", 0);
    if (is_update) out.add("nModified", 0);
    documents.push_back(out.finish());
  }

  void add_totals(Builder& reply) const {
    reply.add("nErrors", Value::narrowest(errors_)).add("nInserted", Value::narrowest(inserted_));
    reply.add("nMatched", Value::narrowest(matched_)).add("nModified", Value::narrowest(modified_));
    reply.add("nUpserted", Value::narrowest(upserted_)).add("nDeleted", Value::narrowest(deleted_));
  }

  std::vector<bson::Document> documents;

 private:
  static Builder start(double ok, std::size_t index) {
    Builder out;
    out.add("ok", ok).add("idx", static_cast<std::int32_t>(index));
    return out;
  }

  bool errors_only_;
  std::int64_t errors_ = 0, inserted_ = 0, matched_ = 0, modified_ = 0, upserted_ = 0, deleted_ = 0;
};

}  // namespace

void run_bulk_write(Operation& operation, Builder& reply) {
  Arguments& arguments = operation.arguments;
  const std::vector<Namespace> names = read_names(operation);
  const WriteContext context = read_write_options(operation);
  std::vector<BulkOperation> operations;
  std::vector<bson::DocumentView> documents;  // In step with `operations`, so that a run of inserts is one span.
  for (const bson::DocumentView given : read_batch(operation, "ops")) {
    const BulkOperation& parsed = operations.emplace_back(parse_operation(given, names.size()));
    authorize_write(operation, context, names[parsed.name], parsed.statement ? &*parsed.statement : nullptr);
    documents.push_back(parsed.document);
  }
  BatchRunner runner(operation, arguments.boolean("ordered").value_or(true));
  Results results(arguments.flag("errorsOnly"));
  const std::optional<std::int64_t> batch_size = batch_size_in(arguments.document_or_empty("cursor"));
  arguments.finish();

  std::size_t inserts_end = 0;
  const auto run = [&](std::size_t& next) {
    const BulkOperation& first = operations[next];
    if (first.statement) {
      const auto at = [&](std::size_t index) {
        const bool is_alike =
            index < operations.size() && operations[index].statement && operations[index].name == first.name;
        return is_alike ? &*operations[index].statement : nullptr;
      };
      const auto report = [&](std::size_t index, const StatementResult& result) {
        results.add_statement(index, *at(index), result);
      };
      return run_statements(context, names[first.name], {at, report}, next);
    }
    for (inserts_end = std::max(inserts_end, next); inserts_end < operations.size(); ++inserts_end) {
      if (operations[inserts_end].statement || operations[inserts_end].name != first.name) break;
    }
    insert_documents(context, names[first.name], std::span(documents).first(inserts_end), next,
                     [&](std::size_t index) { results.add_insert(index); });
  };
  runner.run(operations.size(), run, [&](std::size_t index, const Error& error) {
    results.add_error(index, operations[index].statement && !operations[index].statement->is_delete(), error);
  });

  // Errors abort a transaction, and its cursors with it, so they must all be in the first batch.
  const bool aborts = operation.in_transaction && operation.failure;
  add_first_batch(operation, "admin.$cmd.bulkWrite", std::move(results.documents), aborts ? std::nullopt : batch_size,
                  reply);
  results.add_totals(reply);
}

}  // namespace sheaf::query
