#pragma once

#include "query/access/index_type.h"

namespace sheaf::query {

// An index with an entry for each scalar under some paths. Its wildcard field takes two sort keys: the path, without
// positions in arrays, and the value. A document or an array has no entry of its own.
//
// In the typed layout nothing goes unseen: an empty document or array, and an array inside an array, count as scalars,
// and in a compound index a document with no such value still has one entry.
class WildcardIndex final : public IndexType {
 public:
  void add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const override;
  void propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const override;
  std::unique_ptr<IndexCursor> open(const AccessPath& path, txn::Transaction& transaction) const override;
};

}  // namespace sheaf::query
