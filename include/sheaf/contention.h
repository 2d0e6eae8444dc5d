#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sheaf/document.h"

namespace sheaf {

struct ContentionCounts {
  std::int64_t conflicts = 0;      ///< A write met another, whether it then waited or failed.
  std::int64_t aborts = 0;         ///< The conflicts that ended a transaction with WriteConflict.
  std::int64_t waits = 0;          ///< For a document or a unique key.
  std::int64_t wait_us = 0;        ///< The time of those waits.
  std::int64_t failed_guards = 0;  ///< A write found its document by a unique key, and the rest of its filter failed.
};

/// A document that writers compete for, or a unique index whose keys they do. Its counts start when it enters the list.
struct HotSpot {
  std::string collection;       ///< As "database.collection".
  Value id = Value::missing();  ///< Missing for an index, or for the collection as a whole.
  std::string index;            ///< Empty for a document.
  ContentionCounts counts;
};

/// What operations have lost to each other since the store was opened.
struct ContentionReport {
  ContentionCounts total;
  std::int64_t serialization_failures = 0;  ///< The aborts of serializable transactions whose reads had changed.
  std::int64_t retries_succeeded = 0;       ///< Writes and transactions that succeeded after a conflict.
  std::int64_t expired_transactions = 0;
  std::vector<HotSpot> hottest;  ///< The hottest first.
};

}  // namespace sheaf
