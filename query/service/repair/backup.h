#pragma once

#include <string>

#include "query/catalog/catalog.h"

namespace sheaf::query {

struct Backup {
  txn::Timestamp time = 0;
  std::int64_t bytes = 0;
};

// Copies one durable snapshot to a new store, while commits go on. It throws StoreDamaged, and leaves the copy
// unfinished, unless each collection's documents and _id entries are as many as the source's count says.
Backup back_up(Catalog& catalog, const std::string& path, Interrupt& interrupt);

}  // namespace sheaf::query
