#pragma once

#include "query/access/ordered/ordered_index.h"

namespace sheaf::query {

// An ordered index in which one field is a hash of the value, and so serves only equalities. It takes no arrays.
class HashedIndex final : public OrderedIndex {
 public:
  void add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const override;
  void propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const override;

 private:
  void append_field(const Index& index, std::size_t field, bson::ValueView value, std::string& key) const override;
};

}  // namespace sheaf::query
