#include "query/plan/query_context.h"

#include "query/catalog/collection.h"
#include "query/lang/expr/expression.h"
#include "txn/transaction.h"

namespace sheaf::query {

QueryContext::QueryContext(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt,
                           const QuerySettings& settings)
    : catalog(catalog),
      transaction(transaction),
      settings(settings),
      environment{.interrupt = &interrupt, .cluster_time = {transaction.engine().snapshots().latest_time()}} {}

void QueryContext::end_trace() {
  if (settings.trace != nullptr) settings.trace->examined = settings.trace->examined + (examined - traced);
  traced = examined;
  settings.trace = nullptr;
}

void QueryContext::set_scope(const Collection* collection, bson::DocumentView collation, bson::DocumentView let) {
  if (!collation.empty()) {
    scope.collator = bson::Collator::parse(collation);
  } else if (collection != nullptr) {
    scope.collator = collection->options.collator;
  }
  environment.collator = collator();
  if (!let.empty()) define_constants(let, scope, environment);
}

}  // namespace sheaf::query
