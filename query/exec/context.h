#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "query/lang/expr/scope.h"

namespace sheaf::txn {
class Transaction;
}

namespace sheaf::query {

class Catalog;
struct Collection;

// What the stages of one query share. It outlives them, and its transaction outlives it. One thread at a time.
struct Context {
  static constexpr std::size_t default_memory_budget = std::size_t{100} << 20;

  Context(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt);

  // Sets the command's collation or, if it gives none, the collection's. Then evaluates the command's `let`.
  void set_scope(const Collection* collection, bson::DocumentView collation, bson::DocumentView let = {});

  // That of the request that is running now. Each getMore brings its own, so no stage may keep it.
  Interrupt& interrupt() const { return *environment.interrupt; }
  const bson::Collator* collator() const { return scope.collator.get(); }

  Catalog& catalog;
  txn::Transaction& transaction;
  Scope scope;
  Environment environment;

  std::size_t memory_budget = default_memory_budget;  // For each stage that holds its input.
  bool allow_disk_use = true;

  std::int64_t keys_examined = 0;
  std::int64_t documents_examined = 0;
};

}  // namespace sheaf::query
