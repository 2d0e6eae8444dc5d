// The operators of $out and $merge.
#include "engine/base/fail.h"
#include "query/exec/modify/batches.h"
#include "query/exec/modify/change_entry.h"
#include "query/exec/modify/definitions.h"
#include "query/exec/modify/record_writer.h"
#include "query/exec/operators.h"
#include "query/lang/common/document_paths.h"
#include "query/lang/match/parser.h"
#include "query/lang/update/update.h"
#include "query/plan/lower/query.h"

namespace sheaf::query {
namespace {

using bson::Document;
using bson::DocumentView;
using bson::Value;
using bson::ValueView;

constexpr std::size_t batch_bytes = std::size_t{2} << 20;

// Writes all of `input`, a bounded batch at a time. `begin` and `write` are as in BatchedWork.
void write_all(const WriteContext& context, RowReader& input, const std::function<void(txn::Transaction&)>& begin,
               const std::function<void(txn::Transaction&, const Document&)>& write, bool are_independent) {
  std::vector<Document> batch;
  BatchedWork work{.begin = begin, .has_independent_items = are_independent};
  work.apply = [&](txn::Transaction& transaction, std::size_t item) { write(transaction, batch[item]); };
  for (bool more = true; more; batch.clear()) {
    for (std::size_t bytes = 0; more && bytes < batch_bytes;) {
      const Row* row = input.next(all_rows);
      more = row != nullptr;
      if (more) bytes += batch.emplace_back(Document::copy_of(row->document)).bytes().size();
    }
    std::size_t next = 0;
    run_in_batches(context, next, batch.size(), work);
  }
}

// The next contents of a collection, under ids that no definition names until commit(). If that is never reached, the
// destructor erases them, or after a crash the next opening of the store.
class Replacement {
 public:
  Replacement(const WriteContext& write, const Namespace& name, const std::optional<Series>& series)
      : write_(write),
        catalog_(write.catalog),
        stand_in_(name.database(), fmt::format("tmp.agg_out.{}", catalog_.engine().allocate_id())) {
    write_.logged_as = &stand_in_;
    write.run([&](txn::Transaction& transaction) {
      original_ = catalog_.for_write(transaction, name, write.interrupt);
      if (original_ && original_->options.cap)
        fail(ErrorCode::OutToCappedCollection, "$out cannot replace a capped collection");
      if (original_ && series && original_->options.series != series) {
        fail(original_->options.series ? ErrorCode::OutSeriesOptionsDiffer : ErrorCode::OutToOtherThanSeries,
             "{} exists, and is not the time series that $out describes", name.full_name());
      }
      next_ = catalog_.define(transaction, name, original_ ? original_->options : CollectionOptions{.series = series});
      if (original_ && original_->indexes[0].spec().is_unlisted)
        next_->respecify(next_->indexes[0], original_->indexes[0].spec());
      for (std::size_t at = 1; original_ && at < original_->indexes.size(); ++at) {
        next_->indexes.push_back(catalog_.define_index(transaction, original_->indexes[at].spec()));
      }
      for (const std::uint64_t id : ids()) Catalog::mark_unfinished(transaction, id);
    });
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  ~Replacement() {
    if (!next_) return;
    try {
      txn::Transaction cleaner(catalog_.engine());
      for (const std::uint64_t id : ids()) {
        catalog_.erase_data(cleaner, id);
        Catalog::clear_unfinished(cleaner, id);
      }
      log_drop(cleaner, as_stand_in());
      cleaner.commit();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the marks remain, so the next opening erases the data.
    }
  }

  void fill(RowReader& input) {
    std::optional<RecordWriter> writer;
    const auto begin = [&](txn::Transaction& transaction) {
      transaction.lock_shared(stand_in_.full_name(), write_.interrupt);
      writer.emplace(write_, transaction, *next_);
    };
    write_all(
        write_, input, begin,
        [&](txn::Transaction& /*transaction*/, const Document& document) { writer->insert(writer->prepare(document)); },
        /*are_independent=*/true);
  }

  void commit() {
    write_.run_exclusively({next_->name}, [&](txn::Transaction& transaction) {
      const CollectionPtr current = catalog_.find(transaction, next_->name);
      if (current) {
        current->require_not_view();
        if (shape_of(*current) != shape_of(*next_)) {
          fail(ErrorCode::CommandFailed, "the options or indexes of {} changed during $out", next_->name.full_name());
        }
        catalog_.drop(transaction, *current);
      }
      catalog_.store(transaction, *next_);
      log_rename(transaction, as_stand_in(), next_->name, current.get());
      for (const std::uint64_t id : ids()) Catalog::clear_unfinished(transaction, id);
    });
    next_.reset();
  }

 private:
  Collection as_stand_in() const { return {.name = stand_in_, .uuid = next_->uuid}; }

  static std::string shape_of(const Collection& collection) {
    std::string shape(collection.options.to_bson().bytes());
    for (const Index& index : collection.indexes) shape += index.spec().to_bson().bytes();
    return shape;
  }

  std::vector<std::uint64_t> ids() const {
    std::vector<std::uint64_t> ids{next_->id};
    for (const Index& index : next_->indexes) ids.push_back(index.id());
    return ids;
  }

  WriteContext write_;
  Catalog& catalog_;
  const Namespace stand_in_;  // As in MongoDB, change streams see a collection that is filled and then renamed.
  CollectionPtr original_;
  std::optional<Collection> next_;  // Nothing once it is committed.
};

// Merges documents into the target of one $merge.
class Merger {
 public:
  Merger(const node::MergeInto& merge, const WriteContext& write, QueryContext& context)
      : merge_(merge), write_(write), context_(context) {}

  void merge_all(RowReader& input) {
    write_all(
        write_, input,
        [&](txn::Transaction& transaction) {
          collection_ = write_.catalog.for_write(transaction, merge_.target, write_.interrupt);
          if (collection_) collection_->require_not_series("merged into");
          if (!collection_ && merge_.when_not_matched == WhenNotMatched::Insert)
            collection_ = create_collection(write_.catalog, transaction, merge_.target);
        },
        [&](txn::Transaction& transaction, const Document& document) { merge(document, transaction); },
        /*are_independent=*/false);
  }

 private:
  using WhenMatched = node::MergeInto::WhenMatched;
  using WhenNotMatched = node::MergeInto::WhenNotMatched;

  Filter filter_for(DocumentView document) const {
    Predicate all;
    for (const std::string& path : merge_.on) {
      const ValueView value = value_at(document, PathView(path));
      if (value.is_nullish() || value.is_array()) {
        fail(value.is_array() ? ErrorCode::MergeOnValueIsArray : ErrorCode::MergeOnValueMissing,
             "$merge matches on '{}', which cannot be missing, null or an array", path);
      }
      join(Predicate::Kind::And, all, {.kind = Predicate::Kind::Equal, .path = path, .operand = Value::copy_of(value)});
    }
    return Filter(std::move(all));
  }

  // The result may borrow from `specification`.
  std::shared_ptr<const Update> update_for(const Document& incoming, Value& specification) const {
    const WhenMatched when_matched = merge_.when_matched;
    if (when_matched == WhenMatched::Pipeline) {
      merge_.variables.bind(incoming, context_.environment);
      return merge_.update;
    }
    const std::string_view modifier = when_matched == WhenMatched::Merge ? "$set" : "$setOnInsert";
    const bool is_whole = when_matched == WhenMatched::Replace || when_matched == WhenMatched::Fail;
    specification = is_whole ? Value(incoming) : bson::Builder().add(modifier, incoming).finish_value();
    CompileScope scope{.collator = context_.scope.collator};
    return Update::parse(specification, {}, scope);
  }

  // A document that has no _id gets one, if it is to be matched by that.
  void merge(const Document& incoming, txn::Transaction& transaction) const {
    const Document document =
        merge_.on.contains("_id") && !incoming.contains("_id") ? prepare_for_insert(incoming, write_) : incoming;
    QueryContext search(write_.catalog, transaction, write_.interrupt, write_.settings);
    search.scope.collator = context_.scope.collator;
    search.environment.collator = context_.collator();
    const Filter filter = filter_for(document);
    RunningQuery matches(search, lower_query(search, collection_, {.filter = filter, .limit = 1}));
    Value specification;
    const std::shared_ptr<const Update> change = update_for(document, specification);
    // The unique index is what reports a match that is not wanted.
    if (const Row* match = merge_.when_matched == WhenMatched::Fail ? nullptr : matches.next(1)) {
      if (const std::optional<Document> after = change->apply(match->document, {}, context_.environment)) {
        RecordWriter(write_, transaction, *collection_).replace(match->meta.record, match->document, *after, *change);
      }
    } else if (merge_.when_not_matched == WhenNotMatched::Insert) {
      // An upsert orders new fields by name.
      const bool is_as_given = merge_.when_matched == WhenMatched::Pipeline || merge_.when_matched == WhenMatched::Fail;
      const Document inserted = is_as_given ? document : change->make_upsert(filter, context_.environment);
      RecordWriter(write_, transaction, *collection_).insert(prepare_for_insert(inserted, write_));
    } else if (merge_.when_not_matched == WhenNotMatched::Fail) {
      fail(ErrorCode::MergeStageNoMatchingDocument, "$merge found no match in {}", merge_.target.full_name());
    }
  }

  const node::MergeInto& merge_;
  const WriteContext& write_;
  QueryContext& context_;
  CollectionPtr collection_;
};

// Writes all its input when it is first read, and gives no rows.
class WritingOperator final : public Operator {
 public:
  using Write = std::function<void(const WriteContext& write, RowReader& input)>;

  WritingOperator(OperatorSite& site, bool bypass_validation, Write write)
      : Operator(site), bypass_validation_(bypass_validation), write_(std::move(write)) {}

 private:
  bool fill(RowBatch& /*batch*/) override {
    if (!input().is_open()) return false;
    write_({.catalog = context().catalog,
            .interrupt = context().interrupt(),
            .settings = context().settings,
            .bypass_validation = bypass_validation_},
           input());
    input().release();
    return false;
  }

  bool bypass_validation_;
  Write write_;
};

}  // namespace

OperatorPtr open_operator(const node::Out& node, OperatorSite& site) {
  return std::make_unique<WritingOperator>(site, node.bypass_validation,
                                           [&node](const WriteContext& write, RowReader& input) {
                                             Replacement replacement(write, node.target, node.series);
                                             replacement.fill(input);
                                             replacement.commit();
                                           });
}

OperatorPtr open_operator(const node::MergeInto& node, OperatorSite& site) {
  QueryContext& context = site.execution.context;
  return std::make_unique<WritingOperator>(site, node.bypass_validation,
                                           [&node, &context](const WriteContext& write, RowReader& input) {
                                             Merger(node, write, context).merge_all(input);
                                           });
}

}  // namespace sheaf::query
