// The operators that read one index, and the documents that it names.
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/order.h"
#include "query/access/index_type.h"
#include "query/access/ordered/typed_key.h"
#include "query/access/record_store.h"
#include "query/exec/operators.h"
#include "query/lang/common/document_paths.h"

namespace sheaf::query {
namespace {

[[noreturn]] void fail_missing_document(const Collection& collection) {
  fail(ErrorCode::InternalError, "an index of {} names a document that is missing", collection.name.full_name());
}

// A query that has fetched more documents than this is bulk work.
constexpr std::int64_t most_ordinary_fetches = 256;

SharedSlice fetch(QueryContext& context, const Collection& collection, RecordId record) {
  const RecordStore records(context.transaction, collection);
  SharedSlice document = ++context.examined.fetched > most_ordinary_fetches ? records.fetch_in_bulk(record)
                                                                            : SharedSlice(records.fetch(record));
  if (!document) fail_missing_document(collection);
  return document;
}

// Drops the fetched rows that fail the filter. `is_unique` says that it named the document by a unique key.
void apply_filter(QueryContext& context, const Conditions& filter, bool is_unique, RowBatch& batch) {
  if (filter.empty()) return;
  const auto fails = [&](const Row& row) {
    const MetadataInUse metadata(context.environment, row.meta.metadata);
    if (matches_all(filter, row.document, context.environment)) return false;
    if (is_unique) context.near_miss = bson::Value::copy_of(row.document["_id"]);
    return true;
  };
  RowBatch::Rows& rows = batch.rows();
  rows.erase(std::remove_if(rows.begin(), rows.end(), fails), rows.end());
}

class KeyLookupOperator final : public Operator {
 public:
  KeyLookupOperator(const node::KeyLookup& lookup, OperatorSite& site) : Operator(site), lookup_(lookup) {}

  bool is_exhausted() override { return has_looked_; }

 private:
  bool fill(RowBatch& batch) override {
    if (std::exchange(has_looked_, true)) return false;
    if (const SharedBytes value = context().transaction.get(lookup_.key)) {
      ++context().examined.keys;
      const RecordId record = StoredEntry::parse(*lookup_.index, lookup_.key, *value).record;
      const SharedSlice document = fetch(context(), *lookup_.collection, record);
      batch.add(document.bytes, document.owner, {record});
      apply_filter(context(), lookup_.filter, true, batch);
    }
    return false;
  }

  const node::KeyLookup& lookup_;
  bool has_looked_ = false;
};

class IndexScanOperator final : public Operator {
 public:
  IndexScanOperator(const node::IndexScan& scan, OperatorSite& site)
      : Operator(site), scan_(scan), may_repeat_(may_repeat()) {
    if (scan.decoded != 0) decoder_ = std::make_unique<KeyDecoder>(scan.path, scan.decoded);
  }

  bool is_exhausted() override { return cursor_ && cursor_->is_exhausted(); }

 private:
  // Between two batches, a transaction may give a document new keys ahead of the scan.
  bool may_repeat() const {
    if (scan_.skipping.fields > 0) return false;  // Those who ask for one row of each group do not mind a second.
    return scan_.path.may_repeat || (context().transaction.is_multi_statement() &&
                                     !std::ranges::all_of(scan_.path.fields, is_single_point, &KeyField::intervals));
  }

  bool fill(RowBatch& batch) override {
    if (!cursor_) cursor_ = type_of(*scan_.path.index).open(scan_.path, context().transaction);
    for (std::size_t steps = context().settings.batch_rows; steps > 0 && !batch.is_full(); --steps) {
      context().interrupt().poll();
      const IndexCursor::Step step = cursor_->next();
      if (step == IndexCursor::Step::End) return false;
      ++context().examined.keys;
      if (step == IndexCursor::Step::Entry) add(cursor_->entry(), batch);
    }
    return true;
  }

  void add(const StoredEntry& entry, RowBatch& batch) {
    if (!scan_.source_filter.empty() && !is_of_wanted_source(entry)) return cursor_->skip_past(1);
    if (may_repeat_ && !seen_.insert(entry.record).second) return;
    std::optional<bson::DocumentView> document = decoder_ ? decoder_->decode(entry) : bson::DocumentView();
    const SharedSlice stored = document ? SharedSlice() : fetch(context(), *scan_.collection, entry.record);
    if (stored) document.emplace(stored.bytes.data());
    if (!matches_all(scan_.filter, *document, environment())) return;
    batch.add(*document, {entry.record, scan_.keeps_keys ? entry.key : std::string_view(), cursor_->metadata()});
    if (scan_.skipping.fields > 0 && stands_for_group(entry, *document)) cursor_->skip_past(scan_.skipping.fields);
  }

  bool is_of_wanted_source(const StoredEntry& entry) {
    if (!wanted_source_.empty() && entry.key.starts_with(wanted_source_)) return true;
    const SharedSlice measurement = fetch(context(), *scan_.collection, entry.record);
    if (!matches_all(scan_.source_filter, bson::DocumentView(measurement.bytes.data()), environment())) return false;
    FieldKeys keys;
    split_key(scan_.path, entry.key, 1, keys);
    wanted_source_.assign(entry.key.data(), keys[0].end());
    return true;
  }

  bool stands_for_group(const StoredEntry& entry, bson::DocumentView decoded) const {
    FieldKeys keys;
    split_key(scan_.path, entry.key, scan_.skipping.fields, keys);
    for (std::size_t at = 0; at < scan_.skipping.fields; ++at) {
      const KeyField& field = scan_.path.fields[at];
      const auto rank = static_cast<bson::Rank>(field.is_descending ? ~keys[at][0] : keys[at][0]);
      if ((scan_.skipping.read_if_nullish & bit_for(at)) == 0 ||
          (rank != bson::Rank::Null && rank != bson::Rank::Undefined))
        continue;
      const bson::ValueView value = value_at(decoded, PathView(field.path));
      if (!scan_.skipping.one_value_suffices || value.is_missing() || value.is_array()) return false;
    }
    return true;
  }

  const node::IndexScan& scan_;
  const bool may_repeat_;
  std::unique_ptr<IndexCursor> cursor_;
  std::unique_ptr<KeyDecoder> decoder_;
  absl::flat_hash_set<RecordId> seen_;
  std::string wanted_source_;  // How the keys of the latest source that passed begin.
};

class FetchOperator final : public Operator {
 public:
  FetchOperator(const node::Fetch& fetch, OperatorSite& site) : Operator(site), fetch_(fetch) {}

  bool is_exhausted() override { return is_input_exhausted(); }

 private:
  // Between two batches a transaction may delete a document, so there no id is kept waiting.
  bool fill(RowBatch& batch) override {
    if (!input().has_row()) {
      if (!input().load(context().transaction.is_multi_statement() ? 1 : batch.still_wanted())) return false;
      if (context().examined.fetched > most_ordinary_fetches) scan_if_close_together(input().waiting());
    }
    while (input().has_row() && !batch.is_full()) {
      context().interrupt().poll();
      const RowMeta meta = input().take().meta;
      const SharedSlice document = fetch(context(), *fetch_.collection, meta.record);
      prefetch(document.bytes);
      batch.add(document.bytes, document.owner, meta);
    }
    apply_filter(context(), fetch_.filter, fetch_.is_unique, batch);
    return true;
  }

  // An index of times or serial numbers names records that lie together. Scanning them puts them into the page cache,
  // which costs far less than fetching each from the store.
  void scan_if_close_together(std::span<const Row> rows) {
    constexpr std::size_t least_rows = 16;
    constexpr std::size_t most_records_per_row = 4;
    if (rows.size() < least_rows) return;
    const auto [first, last] = std::ranges::minmax(rows, {}, [](const Row& row) { return row.meta.record; });
    if (last.meta.record - first.meta.record >= most_records_per_row * rows.size()) return;
    RecordStore(context().transaction, *fetch_.collection).cache_range(first.meta.record, last.meta.record + 1);
  }

  const node::Fetch& fetch_;
};

}  // namespace

OperatorPtr open_operator(const node::KeyLookup& node, OperatorSite& site) {
  return std::make_unique<KeyLookupOperator>(node, site);
}

OperatorPtr open_operator(const node::IndexScan& node, OperatorSite& site) {
  return std::make_unique<IndexScanOperator>(node, site);
}

OperatorPtr open_operator(const node::Fetch& node, OperatorSite& site) {
  return std::make_unique<FetchOperator>(node, site);
}

}  // namespace sheaf::query
