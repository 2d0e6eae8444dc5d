#pragma once

#include <vector>

#include "query/exec/modify/write_context.h"

namespace sheaf::query {

struct IndexBuildResult {
  std::size_t indexes_before = 0;
  std::size_t indexes_after = 0;
  bool created_collection = false;
};

// Adds all the indexes that the collection lacks, or none. Writes to the collection go on meanwhile:
//
//   1. Under the collection's exclusive lock, start capturing the ids of changed documents, and take a snapshot.
//   2. With no lock, sort that snapshot's keys and store them under an id that no definition names yet.
//   3. Take a newer snapshot, and move the entries of the captured documents from the one to the other. Repeat while
//      there are many.
//   4. Under the lock again, catch up a last time and store the definition.
//
// After each step the entries are exactly those of one snapshot, so a duplicate that turns up did exist at that moment.
// A build that fails erases its entries, and one that the process does not survive is erased at the next start.
// If one of the indexes is being built already, it first waits for that build to end.
IndexBuildResult create_indexes(const WriteContext& context, const Namespace& name,
                                std::span<const bson::DocumentView> specifications,
                                bool ignore_unknown_options = false);

// Makes an index unique, or no longer so. The two kinds store their entries differently, so it is built again, in the
// same steps.
void convert_index(const WriteContext& context, const Namespace& name, std::uint64_t index_id, bool to_unique);

// ICU's sort keys change between its versions. If the store was last opened with another, this builds every index that
// has a collation again. It runs before anything else uses the store.
void refresh_collated_indexes(const WriteContext& context);

// The same for the text indexes that were built with other stemmers or Unicode tables.
void refresh_text_indexes(const WriteContext& context);

// Builds every index of the collection again from its documents. Nothing else may be using the store.
void rebuild_indexes(const WriteContext& context, const CollectionPtr& collection);

}  // namespace sheaf::query
