#pragma once

#include "query/catalog/catalog.h"

// Creating and dropping collections and views, with their entries in the change log.
namespace sheaf::query {

CollectionPtr create_collection(Catalog& catalog, txn::Transaction& transaction, const Namespace& name,
                                CollectionOptions options = {});
void drop_collection(Catalog& catalog, txn::Transaction& transaction, const Collection& collection);

}  // namespace sheaf::query
