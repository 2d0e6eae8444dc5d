#pragma once

#include "query/access/index_type.h"

namespace sheaf::query {

// The usual index. A key is a sort key for each field, and a document has one for each element of an array on the way.
class OrderedIndex : public IndexType {
 public:
  void add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const override;
  bool has_same_entries(const Index& index, bson::DocumentView before, bson::DocumentView after) const override;
  void propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const override;
  std::unique_ptr<IndexCursor> open(const AccessPath& path, txn::Transaction& transaction) const override;
  std::optional<std::string> key_for(const Index& index, std::span<const bson::ValueView> values) const override;
  bson::Document values_behind(const Index& index, std::string_view key, bson::DocumentView document) const override;

  // The index's fields, with no intervals yet.
  static std::vector<KeyField> key_fields(const Index& index);

 protected:
  virtual void append_field(const Index& index, std::size_t field, bson::ValueView value, std::string& key) const;

 private:
  std::string encode(const Index& index, std::span<const bson::ValueView> values) const;
};

}  // namespace sheaf::query
