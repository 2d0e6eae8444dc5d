#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/exec/sort/sorter.h"
#include "query/exec/sort/spool.h"

namespace sheaf::query {

// Documents that can be found by their keys: the hashed side of a join. It holds the documents, and pairs of a key's
// hash and a document's offset in the order of the hashes. Either may outgrow the memory budget, and a search then
// costs a read for each key and each document that lies past it.
class JoinTable {
 public:
  explicit JoinTable(QueryContext& context);

  // A document may have any number of keys. finish() comes after the last, and before any search.
  void add(bson::DocumentView document, std::span<const std::string> keys);
  void finish();

  // The documents that have one of the keys, each once and in the order in which they were added. A few others may be
  // among them. The source refers to the table.
  DocumentSource find(std::span<const std::string> keys) const;
  DocumentSource all() const { return documents_.documents(); }

 private:
  struct Entry {
    std::uint64_t hash;
    std::uint64_t offset;
  };

  // Buckets divide the hashes evenly and in their order.
  std::size_t bucket_of(std::uint64_t hash) const;
  void find_offsets(std::uint64_t hash, std::vector<std::uint64_t>& offsets) const;

  Spool documents_;
  std::unique_ptr<Sorter> unsorted_;  // Null once finished.
  Spool entries_;
  std::uint64_t document_count_ = 0;
  std::uint64_t entry_count_ = 0;
  std::vector<std::uint64_t> bucket_starts_;  // The number of the first entry of each bucket, and then entry_count_.
};

}  // namespace sheaf::query
