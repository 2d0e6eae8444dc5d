#include "query/exec/modify/statement.h"

#include <algorithm>

#include "engine/base/contention_listener.h"
#include "engine/base/fail.h"
#include "engine/base/pause_point.h"
#include "engine/bson/builder.h"
#include "query/access/subject.h"
#include "query/exec/execution.h"
#include "query/exec/modify/batches.h"
#include "query/exec/modify/definitions.h"
#include "query/exec/modify/record_writer.h"
#include "query/exec/modify/series_update.h"
#include "query/lang/project/projection.h"
#include "query/lang/update/update.h"

namespace sheaf::query {
namespace {

// How many matches a write outside a transaction collects before it changes their documents.
constexpr std::size_t matches_per_round = 16'384;
constexpr std::size_t bytes_per_round = std::size_t{4} << 20;

// How many statements are looked at to see which can share commits.
constexpr std::size_t statements_per_round = 512;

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
    context_.environment.keeps_empty_timestamps = write.keep_empty_timestamps;
    filter_ = query.filter;
    Plan plan = lower_query(context_, collection, std::move(query));
    if (!statement.is_delete()) update_ = Update::parse(statement.update, statement.array_filters, context_.scope);
    if (update_ && collection && collection->options.series)
      check_series_update(*collection->options.series, statement, filter_);
    if (statement.multi && update_ && update_->is_replacement()) {
      fail(ErrorCode::FailedToParse, "a replacement applies to one document: multi needs operators or a pipeline");
    }
    if (!statement.image_fields.empty()) {
      projection_ = parse_find_projection(statement.image_fields, filter_, context_.scope);
    }
    if (projection_ && projection_->is_positional() && statement.image == Statement::Image::After) {
      fail(ErrorCode::BadValue, "a positional projection cannot show the new document");
    }
    matches_.emplace(context_, std::move(plan), RunningQuery::Options{needs_of(statement)});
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
      const MetadataInUse metadata(context_.environment, record.meta.metadata);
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
std::optional<StatementResult> change_one(const WriteContext& write, txn::Transaction& transaction,
                                          const Namespace& name, CollectionPtr& collection, const Statement& statement,
                                          std::size_t number) {
  StatementResult result;
  CompiledStatement compiled(write, transaction, collection, statement);
  const Row* record = compiled.next_match(1);
  if (record == nullptr && collection && !statement.multi) compiled.report_failed_guard(*collection);
  if (record != nullptr) {
    if (statement.multi) return std::nullopt;
    RecordWriter writer(write, transaction, *collection);
    compiled.apply(writer, *record, result);
  } else if (statement.upsert) {
    if (!collection) collection = create_collection(write.catalog, transaction, name);
    RecordWriter writer(write, transaction, *collection);
    WriteContext as_upsert = write;
    as_upsert.keep_empty_timestamps = true;  // The update has dealt with them.
    compiled.upsert(as_upsert, writer, result);
  }
  const bool has_written =
      (statement.is_delete() ? result.matched : result.modified) > 0 || !result.upserted_id.is_missing();
  if (write.retryable != nullptr && has_written)
    write.retryable->record_outcome(transaction, number, 1, encode(result).bytes());
  return result;
}

// A document that the search of a multi statement has found. Past the bytes of one round, only its id is kept.
struct FoundRecord {
  RecordId id;
  SharedBytes document;
  bool was_matched = false;  // By the latest attempt to change it.
  bool was_modified = false;
};

// Returns false once the search has ended. A transaction takes all its matches in one round.
bool collect_round(CompiledStatement& compiled, bool in_transaction, std::vector<FoundRecord>& found) {
  found.clear();
  for (std::size_t bytes = 0; in_transaction || (found.size() < matches_per_round && bytes < bytes_per_round);) {
    const Row* record = compiled.next_match(all_rows);
    if (record == nullptr) return false;
    const std::string_view document = record->document.bytes();
    found.push_back({record->meta.record, bytes < bytes_per_round ? share(std::string(document)) : nullptr});
    bytes += document.size();
  }
  return true;
}

// The search must never meet the statement's own changes, or a document that moves along an index would change twice.
// In a transaction it therefore ends before the first change. Outside one it keeps a snapshot of its own, while each
// batch of changes takes a new one, and tests again the documents that have changed in between.
void change_many(const WriteContext& write, const Namespace& name, const Statement& statement, StatementResult& total) {
  const bool in_transaction = write.open_transaction != nullptr;
  txn::Transaction own_reader(write.catalog.engine());
  txn::Transaction& reader = in_transaction ? *write.open_transaction : own_reader;
  const CollectionPtr searched = in_transaction ? write.catalog.for_write(reader, name, write.interrupt)
                                                : write.catalog.for_read(reader, name, write.interrupt);
  if (searched) searched->require_not_view();
  CompiledStatement compiled(write, reader, searched, statement);

  std::vector<FoundRecord> found;
  CollectionPtr collection;
  std::optional<RecordWriter> writer;
  BatchedWork work{.has_independent_items = true};
  work.begin = [&](txn::Transaction& transaction) {
    collection = write.catalog.for_write(transaction, name, write.interrupt);
    if (!collection || collection->id != searched->id ||
        (statement.still_applies && !statement.still_applies(*collection))) {
      fail(ErrorCode::QueryPlanKilled, "{} was dropped, renamed or altered during the write", name.full_name());
    }
    writer.emplace(write, transaction, *collection);
  };
  work.apply = [&](txn::Transaction& transaction, std::size_t item) {
    const RecordStore records(transaction, *collection);
    if (item + 2 < found.size() && found[item + 2].document) prefetch(*found[item + 2].document);
    auto& [id, kept, was_matched, was_modified] = found[item];
    const bool changed = !in_transaction && write.catalog.engine().keys().changed_after(records.key_of(id).bytes(),
                                                                                        reader.snapshot()->time, &work);
    const SharedSlice stored = kept && !changed ? SharedSlice(kept) : records.fetch_in_bulk(id);
    StatementResult result;
    if (stored) {
      const Row record{bson::DocumentView(stored.bytes.data()), {id}};
      const bool is_as_found = !changed || (kept && *kept == stored.bytes);
      if (is_as_found || compiled.still_matches(record.document)) compiled.apply(*writer, record, result);
    }
    was_matched = result.matched > 0;
    was_modified = result.modified > 0;
  };
  std::size_t next = 0;
  std::size_t counted = 0;
  work.committed = [&] {
    for (; counted < next; ++counted) {
      total.matched += found[counted].was_matched ? 1 : 0;
      total.modified += found[counted].was_modified ? 1 : 0;
    }
  };

  for (bool more = true; more;) {
    more = collect_round(compiled, in_transaction, found);
    if (!in_transaction) {
      reader.park_scans();  // Or the tables that compactions replace meanwhile would keep their room.
      reader.stop_caching_scans();
    }
    next = counted = 0;
    run_in_batches(write, next, found.size(), work);
  }
  if (searched && total.matched == 0) compiled.report_failed_guard(*searched);
}

// On a full disk, the search's own snapshot keeps what has been deleted from being reclaimed. So a delete that runs out
// of room goes on with a new search, for as long as each gets past its first batch, which after a refusal is one
// document.
StatementResult change_all(const WriteContext& write, const Namespace& name, const Statement& statement) {
  for (StatementResult total;;) {
    const std::int64_t matched_before = total.matched;
    try {
      change_many(write, name, statement, total);
      return total;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::OutOfDiskSpace || !statement.is_delete() || total.matched <= matched_before + 1)
        throw;
    }
  }
}

// Returns the end of the statements from `first` on that can share commits. The one that creates the collection cannot,
// because it may fail afterwards, and must then have written nothing.
std::size_t end_of_shared(const WriteContext& write, const Namespace& name, const StatementList& statements,
                          std::size_t first) {
  if (write.open_transaction != nullptr || statements.at(first + 1) == nullptr) return first;
  if (txn::Transaction reader(write.catalog.engine()); !write.catalog.find(reader, name)) return first;
  const auto can_share = [&](std::size_t number) {
    const Statement* statement = statements.at(number);
    return statement != nullptr && !statement->multi &&
           (write.retryable == nullptr || write.retryable->earlier_outcome(number) == nullptr);
  };
  std::size_t end = first;
  while (end < first + statements_per_round && can_share(end)) ++end;
  return end;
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
  Query query{.filter = parse_query_filter(statement.filter, collection, context.scope)};
  if (statement.upsert && query.filter.has_expr()) {
    fail(ErrorCode::QueryFeatureNotAllowed, "an upsert cannot use $expr");
  }
  query.set_order(statement.sort, statement.hint);
  if (!statement.multi) query.limit = 1;
  return query;
}

Needs needs_of(const Statement& statement) { return {.reads_all = statement.multi}; }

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
    std::optional<StatementResult> result;
    context.run([&](txn::Transaction& transaction) {
      CollectionPtr collection = context.catalog.for_write(transaction, name, context.interrupt);
      result = change_one(context, transaction, name, collection, statement, number);
    });
    if (result) return *std::move(result);
    context.interrupt.check();
  }
}

void run_statements(const WriteContext& context, const Namespace& name, const StatementList& statements,
                    std::size_t& next) {
  const std::size_t end = end_of_shared(context, name, statements, next);
  if (end <= next + 1) {
    statements.report(next, run_statement(context, name, *statements.at(next), next));
    ++next;
    return;
  }

  CollectionPtr collection;
  std::vector<StatementResult> results;  // Of the batch under way.
  BatchedWork work{.has_slow_items = true};
  work.begin = [&](txn::Transaction& transaction) {
    results.clear();
    collection = context.catalog.for_write(transaction, name, context.interrupt);
  };
  work.apply = [&](txn::Transaction& transaction, std::size_t number) {
    results.push_back(*change_one(context, transaction, name, collection, *statements.at(number), number));
  };
  work.committed = [&] {
    for (std::size_t at = 0; at < results.size(); ++at) statements.report(next - results.size() + at, results[at]);
  };
  run_in_batches(context, next, end, work);
}

}  // namespace sheaf::query
