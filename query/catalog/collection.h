#pragma once

#include <memory>
#include <vector>

#include "engine/storage/store.h"
#include "query/catalog/collection_options.h"
#include "query/catalog/index.h"
#include "query/catalog/namespace.h"

namespace sheaf::query {

class CollectionState;

// One version of the definition of a collection or view. The Catalog hands these out as immutable; to change one, copy
// it and store the copy.
struct Collection {
  bool is_view() const { return options.view.has_value(); }
  void require_not_view() const;                           // Throws CommandNotSupportedOnView.
  void require_not_series(std::string_view action) const;  // Likewise.

  std::span<const Index> listed_indexes() const;
  std::int32_t count_separate_indexes() const;  // As MongoDB counts them, which leaves out a clustered one.

  // Gives an index another spec, under which it has the same entries.
  void respecify(const Index& index, IndexSpec spec);

  Namespace name;
  std::uint64_t id = 0;  // Stays through a rename.
  bson::Uuid uuid{};
  CollectionOptions options;
  Filter validator;
  std::vector<Index> indexes;  // In order of creation, so IndexSpec::first_of() is first. A view has none.
  std::shared_ptr<CollectionState> state;
};

// Null stands for a collection that does not exist.
using CollectionPtr = std::shared_ptr<const Collection>;

}  // namespace sheaf::query
