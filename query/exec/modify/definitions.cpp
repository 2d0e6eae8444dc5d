#include "query/exec/modify/definitions.h"

#include "query/exec/modify/change_entry.h"

namespace sheaf::query {

CollectionPtr create_collection(Catalog& catalog, txn::Transaction& transaction, const Namespace& name,
                                CollectionOptions options) {
  CollectionPtr created = catalog.create(transaction, name, std::move(options));
  log_creation(transaction, *created);
  return created;
}

void drop_collection(Catalog& catalog, txn::Transaction& transaction, const Collection& collection) {
  catalog.drop(transaction, collection);
  log_drop(transaction, collection);
}

}  // namespace sheaf::query
