#pragma once

#include <functional>
#include <optional>

#include "query/exec/modify/write_context.h"
#include "query/plan/lower/query.h"

namespace sheaf::query {

// An update or a delete, as the commands update, delete, findAndModify and bulkWrite all describe it.
struct Statement {
  enum class Image { None, Before, After };

  bool is_delete() const { return update.is_missing(); }

  bson::DocumentView filter;
  bson::DocumentView sort;
  bson::ValueView hint;
  bson::DocumentView collation;

  bson::ValueView update;  // Operators, a replacement or a pipeline. Missing for a delete.
  bson::ArrayView array_filters;
  bson::DocumentView constants;  // Variables for a pipeline, taken as they are.
  bool multi = false;
  bool upsert = false;
  // For a statement that was derived from the collection's definition: whether a later one still calls for it. If not,
  // a multi statement stops with QueryPlanKilled.
  std::function<bool(const Collection&)> still_applies;

  Image image = Image::None;  // Which version of the document to return.
  bson::DocumentView image_fields;
};

struct StatementResult {
  std::int64_t affected() const { return upserted_id.is_missing() ? matched : 1; }

  std::int64_t matched = 0;  // Or deleted.
  std::int64_t modified = 0;
  bson::Value upserted_id;  // Missing unless a document was inserted.
  std::optional<bson::Document> image;
};

// Outside a transaction each document changes atomically, and an error keeps the changes before it.
// `number` is the statement's place in a retryable write.
StatementResult run_statement(const WriteContext& context, const Namespace& name, const Statement& statement,
                              std::size_t number = 0);

// The statements of one request. `at` returns null past the last one that is meant for the same collection.
struct StatementList {
  std::function<const Statement*(std::size_t number)> at;
  std::function<void(std::size_t number, const StatementResult& result)> report;
};

// Runs the statement `next`, and as many after it as can share commits with it. It reports each that is done, and
// advances `next` past it. If one throws, `next` names it.
void run_statements(const WriteContext& context, const Namespace& name, const StatementList& statements,
                    std::size_t& next);

// The documents that the statement would change, for `explain`. Sets the scope of `context`.
Query query_of(const Statement& statement, QueryContext& context, const Collection* collection, bson::DocumentView let);

// What the statement needs of its search.
Needs needs_of(const Statement& statement);

}  // namespace sheaf::query
