#pragma once

#include "query/catalog/catalog.h"
#include "query/plan/query_context.h"
#include "txn/session.h"

namespace sheaf::query {

// The circumstances of one request that writes.
struct WriteContext {
  // Runs `work` in the open transaction. Without one it runs in a transaction of its own and is committed, and it may
  // run several times, so its only lasting effects must be on that transaction.
  template <class Work>
  void run(Work work) const {
    if (open_transaction != nullptr) return work(*open_transaction);
    txn::run_plain(catalog.engine(), interrupt, work);
  }

  // The same for a change to definitions, which first waits for the transactions that use them.
  template <class Work>
  void run_exclusively(const std::vector<Namespace>& names, Work work) const {
    run([&](txn::Transaction& transaction) {
      std::vector<std::string> locks;
      locks.reserve(names.size());
      for (const Namespace& name : names) locks.push_back(name.full_name());
      transaction.lock_exclusive(std::move(locks), interrupt);
      work(transaction);
    });
  }

  Catalog& catalog;
  Interrupt& interrupt;
  QuerySettings settings;
  txn::Transaction* open_transaction = nullptr;
  const txn::Session* retryable = nullptr;  // Set for a retryable write.
  bson::DocumentView let;
  bool bypass_validation = false;
  bool keep_empty_timestamps = false;
  const Namespace* logged_as = nullptr;  // For a collection that does not have its name yet.
};

}  // namespace sheaf::query
