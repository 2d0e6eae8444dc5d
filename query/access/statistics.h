#pragma once

#include "engine/bson/builder.h"
#include "query/catalog/collection.h"
#include "txn/transaction.h"

namespace sheaf::query {

// The count and size of documents are exact for the snapshot. Sizes on disk are RocksDB's estimates.
struct Statistics {
  static Statistics of(txn::Transaction& transaction, const Collection& collection);

  Statistics& operator+=(const Statistics& other);

  std::int64_t documents = 0;
  std::int64_t document_bytes = 0;
  std::int64_t stored_bytes = 0;
  std::int64_t indexes = 0;
  std::int64_t index_bytes = 0;
};

// The fields that `collStats` and `$collStats` share, with sizes divided by `scale`. A null collection is an empty one.
void add_storage_statistics(txn::Transaction& transaction, const Collection* collection, std::int64_t scale,
                            bson::Builder& out);

// The sections latencyStats and queryExecStats of $collStats.
void add_latencies(const Collection* collection, bool with_histograms, bson::Builder& out);
void add_scan_counts(const Collection& collection, bson::Builder& out);

std::vector<bson::Document> describe_index_use(const Collection& collection);  // The rows of $indexStats.

}  // namespace sheaf::query
