#pragma once

#include "engine/base/interrupt.h"
#include "query/lang/expr/scope.h"

namespace sheaf::txn {
class Transaction;
}

namespace sheaf::query {

class Catalog;
struct Collection;

// A bit for each row of the table in rules/rules.cpp.
using RuleSet = std::uint64_t;

struct RequestTrace;

// How queries are planned and run. None of these changes an answer, and tests vary them all to show that.
struct QuerySettings {
  std::size_t memory_budget = std::size_t{100} << 20;  // For one operator: see MemoryBudget.
  std::size_t batch_rows = 128;
  // A smaller collection is searched by its best index, or else scanned. In a larger one other plans are worth a look.
  std::uint64_t large_collection = 4096;
  RuleSet disabled_rules = 0;
  RequestTrace* trace = nullptr;  // Of the current request, if there is one.
};

// How much a query has read.
struct Examined {
  Examined operator-(const Examined& other) const {
    return {keys - other.keys, scanned - other.scanned, fetched - other.fetched};
  }
  Examined operator+(const Examined& other) const {
    return {keys + other.keys, scanned + other.scanned, fetched + other.fetched};
  }
  std::int64_t documents() const { return scanned + fetched; }

  std::int64_t keys = 0;
  std::int64_t scanned = 0;  // Documents that were read in order.
  std::int64_t fetched = 0;  // Documents that were looked up by their record ids.
};

// What one request has done, for the profiler and the log. It belongs to the request's thread.
struct RequestTrace {
  struct InvalidDocument {
    std::string collection;  // The full name.
    bson::Value id;
  };
  static constexpr std::size_t most_listed = 10;  // Of plans, and of invalid documents.

  bool lists_plans = false;
  std::vector<std::string> plans;  // Each access once, such as "IXSCAN { a: 1 }".
  Examined examined;

  // Of documents, by the names that the profiler gives them.
  std::optional<std::int64_t> returned, inserted, matched, modified, upserted, deleted;

  // The documents that a validator with the action "warn" has let through.
  std::vector<InvalidDocument> invalid;
  std::int64_t invalid_count = 0;
};

// What the planner and the operators of one query share. It outlives them, and its transaction outlives it. Used by one
// thread at a time.
struct QueryContext {
  QueryContext(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt,
               const QuerySettings& settings = {});

  QueryContext(const QueryContext&) = delete;
  QueryContext& operator=(const QueryContext&) = delete;
  ~QueryContext() { end_trace(); }

  // Adds what has been examined since the last call to the request's trace, and lets go of that. A cursor that is kept
  // calls this before its request ends.
  void end_trace();

  // Sets the command's collation or, if it gives none, the collection's. Then evaluates the command's `let`.
  void set_scope(const Collection* collection, bson::DocumentView collation, bson::DocumentView let = {});

  // The deadline and cancellation state of the current request. Each getMore brings its own, so no operator may keep
  // it.
  Interrupt& interrupt() const { return *environment.interrupt; }
  const bson::Collator* collator() const { return scope.collator.get(); }

  Catalog& catalog;
  txn::Transaction& transaction;
  QuerySettings settings;
  CompileScope scope;
  Environment environment;
  bool allow_disk_use = true;

  RuleSet applied_rules = 0;
  Examined examined;
  Examined traced;        // The part of that which earlier requests have examined.
  bson::Value near_miss;  // The _id of a document that the filter named by a unique key, and whose other tests failed.
};

}  // namespace sheaf::query
