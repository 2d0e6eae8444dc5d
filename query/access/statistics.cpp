#include "query/access/statistics.h"
#include "engine/base/host.h"
#include "query/access/record_store.h"
#include "query/catalog/collection_state.h"

namespace sheaf::query {
namespace {

std::int64_t stored_size(txn::Transaction& transaction, const storage::KeyRange& range) {
  return transaction.engine().store().approximate_size(transaction.snapshot()->stored, range);
}

std::int64_t stored_size(txn::Transaction& transaction, const Index& index) {
  return stored_size(transaction, storage::KeyRange::with_prefix(index.prefix()));
}

}  // namespace

Statistics Statistics::of(txn::Transaction& transaction, const Collection& collection) {
  const txn::Tally size = RecordStore(transaction, collection).size();
  Statistics statistics{.documents = size.count,
                        .document_bytes = size.bytes,
                        .stored_bytes = stored_size(transaction, RecordStore::key_range(collection)),
                        .indexes = collection.count_separate_indexes()};
  // The store estimates by whole blocks, so a few small documents can seem to take nothing.
  if (statistics.stored_bytes == 0) statistics.stored_bytes = statistics.document_bytes;
  for (const Index& index : collection.indexes) statistics.index_bytes += stored_size(transaction, index);
  return statistics;
}

Statistics& Statistics::operator+=(const Statistics& other) {
  documents += other.documents;
  document_bytes += other.document_bytes;
  stored_bytes += other.stored_bytes;
  indexes += other.indexes;
  index_bytes += other.index_bytes;
  return *this;
}

void add_storage_statistics(txn::Transaction& transaction, const Collection* collection, std::int64_t scale,
                            bson::Builder& out) {
  const auto add = [&](std::string_view name, std::int64_t number) { out.add(name, bson::Value::narrowest(number)); };
  const Statistics totals = collection != nullptr ? Statistics::of(transaction, *collection) : Statistics();
  add("size", totals.document_bytes / scale);
  add("count", totals.documents);
  if (totals.documents > 0) add("avgObjSize", totals.document_bytes / totals.documents);
  add("storageSize", totals.stored_bytes / scale);
  if (collection != nullptr) {
    const auto& cap = collection->options.cap;
    out.add("capped", cap.has_value());
    if (cap) add("max", cap->documents);
    if (cap) add("maxSize", cap->bytes / scale);
  }
  add("nindexes", totals.indexes);
  add("totalIndexSize", totals.index_bytes / scale);
  add("totalSize", (totals.stored_bytes + totals.index_bytes) / scale);
  out.open_document("indexSizes");
  if (collection != nullptr) {
    for (const Index& index : collection->listed_indexes())
      add(index.spec().name, stored_size(transaction, index) / scale);
  }
  out.close();
  add("scaleFactor", scale);
}

void add_latencies(const Collection* collection, bool with_histograms, bson::Builder& out) {
  constexpr std::string_view names[] = {"reads", "writes", "commands", "transactions"};  // In the order of Access.
  const CollectionUsage::Figures figures =
      collection != nullptr ? collection->state->usage().figures() : CollectionUsage::Figures();
  for (std::size_t access = 0; access < CollectionUsage::access_count; ++access) {
    out.open_document(names[access]);
    if (with_histograms) {
      out.open_array("histogram");
      for (int width = 0; const std::int64_t count : figures.histograms[access]) {
        const std::int64_t least_micros = std::int64_t{1} << width++ >> 1;
        if (count > 0) out.open_document().add("micros", least_micros).add("count", count).close();
      }
      out.close();
    }
    out.add("latency", figures.by_access[access].micros).add("ops", figures.by_access[access].count).close();
  }
}

void add_scan_counts(const Collection& collection, bson::Builder& out) {
  const CollectionUsage::Figures figures = collection.state->usage().figures();
  out.open_document("collectionScans")
      .add("total", figures.scans + figures.tailing_scans)
      .add("nonTailable", figures.scans)
      .close();
}

std::vector<bson::Document> describe_index_use(const Collection& collection) {
  CollectionUsage::Figures figures = collection.state->usage().figures();
  std::vector<bson::Document> rows;
  for (const Index& index : collection.listed_indexes()) {
    const CollectionUsage::IndexUse& use = figures.indexes[index.id()];
    bson::Builder row;
    row.add("name", index.spec().name).add("key", index.spec().key).add("host", host_name());
    row.open_document("accesses").add("ops", use.count).add("since", bson::Value(bson::Date{use.since_ms})).close();
    rows.push_back(row.add("spec", index.spec().to_bson()).finish());
  }
  return rows;
}

}  // namespace sheaf::query
