#pragma once

#include "query/access/index_type.h"

namespace sheaf::query {

// An index of words. A document has an entry for each of its terms, with the term's score as the payload. The key is
// the fields that precede the text and then the term, so the entries of a term are in the order of their records. Only
// a unique index goes on with the score and the fields that follow the text, which is what MongoDB holds unique.
class TextIndex final : public IndexType {
 public:
  void add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const override;
  bool has_same_entries(const Index& index, bson::DocumentView before, bson::DocumentView after) const override;
  void propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const override;
  std::unique_ptr<IndexCursor> open(const AccessPath& path, txn::Transaction& transaction) const override;
};

}  // namespace sheaf::query
