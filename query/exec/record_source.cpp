#include "query/exec/record_source.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "engine/base/fail.h"
#include "query/catalog/collection_state.h"
#include "query/exec/index_reader.h"
#include "txn/transaction.h"

namespace sheaf::query {
namespace {

SharedBytes fetch(Context& context, const Collection& collection, RecordId record) {
  ++context.documents_examined;
  SharedBytes document = context.transaction.get(collection.record_key(record));
  if (!document) {
    fail(ErrorCode::InternalError, "an index of {} names a document that is missing", collection.name.full_name());
  }
  return document;
}

class CollectionScan final : public RecordSource {
 public:
  CollectionScan(Context& context, storage::KeyRange records, storage::Direction direction)
      : context_(context), records_(context.transaction.scan(std::move(records), direction)) {}

  std::optional<Record> next() override {
    context_.interrupt().poll();
    if (!records_.next()) return std::nullopt;
    ++context_.documents_examined;
    return Record{.id = Collection::record_of(records_.key()), .document = bson::DocumentView(records_.value().data())};
  }

 private:
  Context& context_;
  txn::Scan records_;
};

// Reads a small collection forward, id by id. The key table has its documents whole and shares them, where an iterator
// would have to be opened, apply a large document's patches and copy it.
class SmallCollectionScan final : public RecordSource {
 public:
  // A serializable transaction has to record the range, and not only the ids that are in use so far.
  static bool suits(const Context& context, const Collection& collection, storage::Direction direction) {
    return collection.state->last_record() <= CollectionState::last_tracked_record &&
           direction == storage::Direction::Forward && !context.transaction.is_serializable();
  }

  SmallCollectionScan(Context& context, const Collection& collection) : context_(context), collection_(collection) {}

  std::optional<Record> next() override {
    while (record_ < CollectionState::last_tracked_record) {
      if (record_ >= collection_.state->last_record()) return std::nullopt;
      context_.interrupt().poll();
      document_ = context_.transaction.get(collection_.record_key(++record_));
      if (!document_) continue;
      ++context_.documents_examined;
      return Record{.id = record_, .document = bson::DocumentView(document_->data())};
    }
    if (!overflow_) {
      storage::KeyRange rest{.lower = collection_.record_key(record_ + 1), .upper = collection_.records().upper};
      overflow_.emplace(context_, std::move(rest), storage::Direction::Forward);
    }
    return overflow_->next();
  }

 private:
  Context& context_;
  const Collection& collection_;
  RecordId record_ = 0;
  SharedBytes document_;
  std::optional<CollectionScan> overflow_;  // Between two batches, a transaction may add any number of documents.
};

// One index scan after another.
class IndexUnion final : public RecordSource {
 public:
  IndexUnion(Context& context, const Collection& collection, std::span<const IndexScan> scans)
      : context_(context),
        collection_(collection),
        waiting_(scans.subspan(1)),
        reader_(std::in_place, context, scans[0]),
        may_repeat_(scans.size() > 1 || may_repeat(context, scans[0])) {}

  std::optional<Record> next() override {
    const std::optional<RecordId> record = next_id();
    if (!record) return std::nullopt;
    document_ = fetch(context_, collection_, *record);
    return Record{.id = *record, .document = bson::DocumentView(document_->data())};
  }

  bool skip() override { return next_id().has_value(); }
  bool is_known_to_be_done() const override { return waiting_.empty() && reader_->is_known_to_be_done(); }

 private:
  // Between two batches, a transaction may give a document new keys ahead of the scan.
  static bool may_repeat(const Context& context, const IndexScan& scan) {
    return (context.transaction.is_multi_statement() || scan.index->is_multikey()) &&
           !std::ranges::all_of(scan.fields, is_single_point);
  }

  std::optional<RecordId> next_id() {
    for (;;) {
      if (const std::optional<RecordId> record = reader_->next()) {
        if (!may_repeat_ || seen_.insert(*record).second) return record;
      } else if (waiting_.empty()) {
        return std::nullopt;
      } else {
        reader_.emplace(context_, waiting_.front());
        waiting_ = waiting_.subspan(1);
      }
    }
  }

  Context& context_;
  const Collection& collection_;
  std::span<const IndexScan> waiting_;
  std::optional<IndexReader> reader_;
  bool may_repeat_;
  absl::flat_hash_set<RecordId> seen_;
  SharedBytes document_;
};

// Index scans that are each in the order of a sort, merged into that order.
class IndexMerge final : public RecordSource {
 public:
  IndexMerge(Context& context, const Collection& collection, std::span<const IndexScan> scans, const SortPattern& sort)
      : context_(context), collection_(collection), sort_(sort) {
    inputs_.reserve(scans.size());
    for (const IndexScan& scan : scans) inputs_.push_back({.reader = IndexReader(context, scan)});
    for (Input& input : inputs_) consumed_.push_back(&input);
  }

  std::optional<Record> next() override {
    for (Input* input : consumed_) refill(*input);
    consumed_.clear();
    if (heap_.empty()) return std::nullopt;
    std::ranges::pop_heap(heap_, comes_later);
    Input* first = heap_.back();
    heap_.pop_back();
    consumed_.push_back(first);
    return Record{.id = first->record, .document = bson::DocumentView(first->document->data())};
  }

 private:
  struct Input {
    IndexReader reader;
    RecordId record = 0;
    SharedBytes document;
    std::string sort_key;
  };

  static bool comes_later(const Input* left, const Input* right) {
    return std::tie(left->sort_key, left->record) > std::tie(right->sort_key, right->record);
  }

  void refill(Input& input) {
    while (const std::optional<RecordId> record = input.reader.next()) {
      if (!seen_.insert(*record).second) continue;
      input.record = *record;
      input.document = fetch(context_, collection_, *record);
      input.sort_key = sort_.key_of(bson::DocumentView(input.document->data()), context_.collator());
      heap_.push_back(&input);
      std::ranges::push_heap(heap_, comes_later);
      return;
    }
  }

  Context& context_;
  const Collection& collection_;
  const SortPattern& sort_;
  std::vector<Input> inputs_;
  std::vector<Input*> heap_;
  std::vector<Input*> consumed_;  // Their documents have been returned, and their next ones not yet read.
  absl::flat_hash_set<RecordId> seen_;
};

}  // namespace

std::unique_ptr<RecordSource> open_source(Context& context, const Collection& collection, const Plan& plan,
                                          const SortPattern& sort) {
  if (plan.scans.empty() && SmallCollectionScan::suits(context, collection, plan.direction)) {
    return std::make_unique<SmallCollectionScan>(context, collection);
  }
  if (plan.scans.empty()) return std::make_unique<CollectionScan>(context, collection.records(), plan.direction);
  if (plan.scans.size() > 1 && plan.is_sorted && !sort.empty()) {
    return std::make_unique<IndexMerge>(context, collection, plan.scans, sort);
  }
  return std::make_unique<IndexUnion>(context, collection, plan.scans);
}

}  // namespace sheaf::query
