#pragma once

#include <span>

#include "query/exec/modify/write_context.h"
#include "query/exec/sort/sorter.h"

namespace sheaf::query {

// All the entries that some indexes have for a snapshot of their collection, as they are stored and in that order. A
// large collection is cut into ranges of records, which several threads read and sort. The result does not depend on
// their number.
class SortedEntries {
 public:
  // Does the reading and sorting. Throws for the first document that cannot be indexed.
  SortedEntries(const WriteContext& context, const txn::SnapshotPtr& snapshot, const Collection& collection,
                std::span<const Index> indexes);
  ~SortedEntries();

  // Where the documents have arrays, for the index at that position.
  ArrayParts arrays_of(std::size_t index) const;

  // An entry is valid until the next call. Those with one key come in the order of their records.
  std::optional<Sorter::Pair> next();

 private:
  struct Part;

  std::vector<std::unique_ptr<Part>> parts_;
  Part* given_ = nullptr;  // The part whose entry was returned last.
};

}  // namespace sheaf::query
