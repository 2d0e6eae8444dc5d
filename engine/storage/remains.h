#pragma once

#include <string>
#include <vector>

#include "engine/storage/directory.h"
#include "engine/storage/erased_prefixes.h"

namespace sheaf::storage {

// What could not be read of a damaged store.
struct Losses {
  std::vector<std::string> files;  // A sentence for each.
  std::vector<KeyRange> gaps;      // Each from the last key before an unreadable stretch to the first after it.
  // Whether what was read is the store as it was at one moment. It is if only the end of the log was lost.
  bool is_consistent = true;
};

// Gives `take` all that can be read of a data directory, which is left unchanged. It works on a copy of the files in
// `scratch`, which it creates and removes.
Losses read_remains(const Directory& directory, const std::string& scratch, const KeyValueSink& take);

}  // namespace sheaf::storage
