#pragma once

#include "txn/engine.h"

namespace sheaf::txn {

struct Backup {
  Timestamp time = 0;
  std::int64_t bytes = 0;  // Of keys and values, before compression.
};

// Copies one durable snapshot into a new store at `path`, which must be missing or empty, while commits go on. The
// copy is on disk when this returns. One that was cut short refuses to open.
Backup back_up(Engine& engine, const std::string& path, Interrupt& interrupt);

}  // namespace sheaf::txn
