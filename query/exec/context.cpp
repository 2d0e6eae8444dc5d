#include "query/exec/context.h"

#include "query/catalog/collection.h"
#include "query/lang/expr/expression.h"
#include "txn/transaction.h"

namespace sheaf::query {

Context::Context(Catalog& catalog, txn::Transaction& transaction, Interrupt& interrupt)
    : catalog(catalog),
      transaction(transaction),
      environment{.interrupt = &interrupt, .cluster_time = {transaction.engine().snapshots().latest_time()}} {}

void Context::set_scope(const Collection* collection, bson::DocumentView collation, bson::DocumentView let) {
  if (!collation.empty()) {
    scope.collator = bson::Collator::parse(collation);
  } else if (collection != nullptr) {
    scope.collator = collection->options.collator;
  }
  environment.collator = collator();
  if (!let.empty()) define_constants(let, scope, environment);
}

}  // namespace sheaf::query
