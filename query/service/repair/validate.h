#pragma once

#include <string>
#include <vector>

#include "query/catalog/collection.h"

namespace sheaf::query {

struct Validation {
  std::int64_t documents = 0;
  std::int64_t bytes = 0;
  std::int64_t invalid_documents = 0;
  std::int64_t noncompliant_documents = 0;       // They fail the validator, which is no damage.
  std::int64_t documents_with_invalid_text = 0;  // It is not UTF-8, which is no damage either.
  std::string first_invalid_text;                // Where it is.
  std::vector<std::int64_t> keys_per_index;
  std::vector<std::string> errors;
};

// Checks, in one snapshot and in constant memory, that each document is valid BSON, that each index holds exactly their
// keys, and that the stored count is right. What cannot be read is an error in the result.
Validation validate(txn::Transaction& reader, const Collection& collection, Interrupt& interrupt);

}  // namespace sheaf::query
