#include "query/exec/modify/statement.h"

#include <algorithm>

#include "engine/base/contention_listener.h"
#include "engine/base/fail.h"
#include "engine/base/pause_point.h"
#include "engine/bson/builder.h"
#include "query/access/subject.h"
#include "query/exec/execution.h"
#include "query/exec/modify/batches.h"
#include "query/exec/modify/record_writer.h"
#include "query/lang/project/projection.h"
#include "query/lang/update/update.h"

namespace sheaf::query {
namespace {

// How many record ids a write outside a transaction collects before it changes their documents.
constexpr std::size_t ids_per_round = 4096;

bson::Document encode(const StatementResult& result) {
  bson::Builder out;
  out.add("n", result.matched).add("m", result.modified).add("id", result.upserted_id);
  if (result.image) out.add("image", *result.image);
  return out.finish();
}

// An insert records no bytes. Only a faulty client would send an update under its number.
StatementResult decode(const std::string& outcome) {
  if (outcome.empty()) fail(ErrorCode::IncompleteTransactionHistory, "this txnNumber was used for an insert");
  const bson::DocumentView fields(outcome.data());
  StatementResult result{.matched = fields["n"].as_int64(),
                         .modified = fields["m"].as_int64(),
                         .upserted_id = bson::Value::copy_of(fields["id"])};
  if (fields.contains("image")) result.image = bson::Document::copy_of(fields["image"].as_document());
  return result;
}

// A statement, compiled for one collection and with its search under way in one transaction.
class CompiledStatement {
 public:
  CompiledStatement(const WriteContext& write, txn::Transaction& transaction, const CollectionPtr& collection,
                    const Statement& statement)
      : statement_(statement), context_(write.catalog, transaction, write.interrupt, write.settings) {
    Query query = query_of(statement, context_, collection.get(), write.let);
    filter_ = query.filter;
    matches_.emplace(context_, lower_query(context_, collection, std::move(query)),
                     RunningQuery::Options{needs_of(statement)});
    if (!statement.is_delete()) update_ = Update::parse(statement.update, statement.array_filters, context_.scope);
    if (statement.multi && update_ && update_->is_replacement()) {
      fail(ErrorCode::FailedToParse, "a replacement applies to one document: multi needs operators or a pipeline");
    }
    if (!statement.image_fields.empty()) {
      projection_ = parse_find_projection(statement.image_fields, filter_, context_.scope);
    }
    if (projection_ && projection_->is_positional() && statement.image == Statement::Image::After) {
      fail(ErrorCode::BadValue, "a positional projection cannot show the new document");
    }
  }

  const Row* next_match(std::size_t wanted) { return matches_->next(wanted); }

  // For a search that found nothing.
  void report_failed_guard(const Collection& collection) const {
    ContentionListener* listener = context_.interrupt().listener();
    if (listener != nullptr && !context_.near_miss.is_missing()) {
      listener->on_failed_guard(subject_of(collection, context_.near_miss));
    }
  }

  bool still_matches(bson::DocumentView document) { return filter_.matches(document, context_.environment); }

  void apply(RecordWriter& writer, const Row& record, StatementResult& result) {
    pause_at(PausePoint::AfterRead);
    const std::optional<bson::Document> changed =
        update_ ? update_->apply(record.document, filter_, context_.environment) : std::nullopt;
    if (statement_.image != Statement::Image::None) {
      result.image = project(changed && statement_.image == Statement::Image::After ? *changed : record.document);
    }
    if (changed) writer.replace(record.meta.record, record.document, *changed, *update_);
    if (!update_) writer.erase(record.meta.record, record.document);
    result.matched += 1;
    result.modified += changed ? 1 : 0;
  }

  void upsert(const WriteContext& write, RecordWriter& writer, StatementResult& result) {
    const bson::Document document = prepare_for_insert(update_->make_upsert(filter_, context_.environment), write);
    if (statement_.image == Statement::Image::After) result.image = project(document);
    writer.insert(document);
    result.upserted_id = bson::Value::copy_of(document["_id"]);
  }

 private:
  bson::Document project(bson::DocumentView document) {
    if (!projection_) return bson::Document::copy_of(document);
    bson::Builder out;
    projection_->apply(document, context_.environment, out);
    return out.finish();
  }

  const Statement& statement_;
  QueryContext context_;
  Filter filter_;
  std::optional<RunningQuery> matches_;
  std::unique_ptr<const Update> update_;  // Null for a delete.
  ProjectionPtr projection_;
};

// The search and the change share one snapshot, and a conflict runs both again.
// A multi statement comes here only to upsert. If it finds a match after all, it changes nothing and has no result.
std::optional<StatementResult> change_one(const WriteContext& write, const Namespace& name, const Statement& statement,
                                          std::size_t number) {
  std::optional<StatementResult> result;
  write.run([&](txn::Transaction& transaction) {
    result.emplace();
    CollectionPtr collection = write.catalog.for_write(transaction, name, write.interrupt);
    CompiledStatement compiled(write, transaction, collection, statement);
    const Row* record = compiled.next_match(1);
    if (record == nullptr && collection && !statement.multi) compiled.report_failed_guard(*collection);
    if (record != nullptr) {
      if (statement.multi) return result.reset();
      RecordWriter writer(write, transaction, *collection);
      compiled.apply(writer, *record, *result);
    } else if (statement.upsert) {
      if (!collection) collection = write.catalog.create(transaction, name);
      RecordWriter writer(write, transaction, *collection);
      WriteContext as_upsert = write;
      as_upsert.keep_empty_timestamps = true;  // The update has dealt with them.
      compiled.upsert(as_upsert, writer, *result);
    }
    if (write.retryable != nullptr && transaction.has_writes()) {
      write.retryable->record_outcome(transaction, number, 1, encode(*result).bytes());
    }
  });
  return result;
}

// The search must never meet the statement's own changes, or a document that moves along an index would change twice.
// In a transaction it therefore ends before the first change. Outside one it keeps a snapshot of its own, while each
// batch of changes takes a new one, and tests again the documents that have changed in between.
void change_many(const WriteContext& write, const Namespace& name, const Statement& statement, StatementResult& total) {
  const bool in_transaction = write.open_transaction != nullptr;
  txn::Transaction own_reader(write.catalog.engine());
  txn::Transaction& reader = in_transaction ? *write.open_transaction : own_reader;
  const CollectionPtr searched =
      in_transaction ? write.catalog.for_write(reader, name, write.interrupt) : write.catalog.find(reader, name);
  if (searched) searched->require_not_view();
  CompiledStatement compiled(write, reader, searched, statement);

  std::vector<RecordId> ids;
  StatementResult batch;
  CollectionPtr collection;
  std::optional<RecordWriter> writer;
  BatchedWork work;
  work.begin = [&](txn::Transaction& transaction) {
    batch = {};
    collection = write.catalog.for_write(transaction, name, write.interrupt);
    if (!collection || collection->id != searched->id ||
        (statement.still_applies && !statement.still_applies(*collection))) {
      fail(ErrorCode::QueryPlanKilled, "{} was dropped, renamed or altered during the write", name.full_name());
    }
    writer.emplace(write, transaction, *collection);
  };
  work.apply = [&](txn::Transaction& transaction, std::size_t item) {
    const RecordStore::Key key = RecordStore(transaction, *collection).key_of(ids[item]);
    const SharedBytes stored = transaction.get(key.bytes());
    if (!stored) return;
    const Row record{bson::DocumentView(stored->data()), {ids[item]}};
    const bool changed =
        !in_transaction && write.catalog.engine().keys().changed_after(key.bytes(), reader.snapshot()->time);
    if (!changed || compiled.still_matches(record.document)) compiled.apply(*writer, record, batch);
  };
  work.committed = [&] {
    total.matched += batch.matched;
    total.modified += batch.modified;
  };

  for (bool more = true; more; ids.clear()) {
    while (more && (in_transaction || ids.size() < ids_per_round)) {
      const Row* record = compiled.next_match(in_transaction ? all_rows : ids_per_round - ids.size());
      more = record != nullptr;
      if (more) ids.push_back(record->meta.record);
    }
    if (!in_transaction)
      reader.park_scans();  // Or the tables that compactions replace meanwhile would keep their room.
    std::size_t next = 0;
    run_in_batches(write, next, ids.size(), work);
  }
  if (searched && total.matched == 0) compiled.report_failed_guard(*searched);
}

// On a full disk, the search's own snapshot keeps what has been deleted from being reclaimed. So a delete that runs out
// of room goes on with a new search, for as long as each gets somewhere.
StatementResult change_all(const WriteContext& write, const Namespace& name, const Statement& statement) {
  for (StatementResult total;;) {
    const std::int64_t matched_before = total.matched;
    try {
      change_many(write, name, statement, total);
      return total;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::OutOfDiskSpace || !statement.is_delete() || total.matched == matched_before) throw;
    }
  }
}

}  // namespace

Query query_of(const Statement& statement, QueryContext& context, const Collection* collection,
               bson::DocumentView let) {
  context.set_scope(collection, statement.collation, let);
  for (const auto [name, value] : statement.constants) {
    check_variable_name(name);
    context.scope.define_constant(name, bson::Value::copy_of(value));
  }
  if (!statement.constants.empty() && !statement.update.is_array()) {
    fail(ErrorCode::UpdateConstantsWithoutPipeline, "only a pipeline takes constants");
  }
  if (statement.multi && !statement.sort.empty()) {
    fail(ErrorCode::FailedToParse, "a write to many documents takes no sort");
  }
  Query query{.filter = Filter::parse(statement.filter, context.scope)};
  if (statement.upsert && query.filter.has_expr()) {
    fail(ErrorCode::QueryFeatureNotAllowed, "an upsert cannot use $expr");
  }
  query.set_order(statement.sort, statement.hint);
  if (!statement.multi) query.limit = 1;
  return query;
}

// A write to many documents reads each when it changes it, so its search only has to name them.
Needs needs_of(const Statement& statement) {
  return statement.multi ? Needs{.fields = std::vector<std::string>(), .reads_all = true} : Needs();
}

StatementResult run_statement(const WriteContext& context, const Namespace& name, const Statement& statement,
                              std::size_t number) {
  if (context.retryable != nullptr) {
    if (statement.multi) fail(ErrorCode::InvalidOptions, "a write to many documents cannot be retryable");
    if (const std::string* outcome = context.retryable->earlier_outcome(number)) return decode(*outcome);
  }
  for (;;) {
    if (statement.multi) {
      StatementResult result = change_all(context, name, statement);
      if (result.matched > 0 || !statement.upsert) return result;
    }
    if (std::optional<StatementResult> result = change_one(context, name, statement, number)) return *std::move(result);
    context.interrupt.check();
  }
}

}  // namespace sheaf::query
