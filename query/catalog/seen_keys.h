#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/memory_pool.h"
#include "engine/base/mutex.h"
#include "query/catalog/index.h"

namespace sheaf::query {

// A Bloom filter that grows by layers, for as long as its pool has room. Not thread-safe.
class GrowingFilter {
 public:
  explicit GrowingFilter(MemoryPool& pool) : pool_(pool) {}
  GrowingFilter(const GrowingFilter&) = delete;
  GrowingFilter& operator=(const GrowingFilter&) = delete;
  ~GrowingFilter() { pool_.give_back(bytes_); }

  std::size_t size() const { return size_; }
  bool may_contain(std::uint64_t hash) const;
  bool try_add(std::uint64_t hash);  // Returns false if the filter is full.

 private:
  MemoryPool& pool_;
  std::vector<std::vector<std::uint64_t>> layers_;  // A hash sets a few bits of one word, in the last layer.
  std::size_t bytes_ = 0;
  std::size_t size_ = 0;
};

// Tells that a key is new to a unique index without reading the index, which would be half the cost of an insert. It
// can in two common cases: the key is above all others, or the index was empty at its first write since the store was
// opened, as in an import. There is one for each collection. Thread-safe.
//
// An index's highest key is loaded before its first write. No entry has come or gone since the store opened or the
// index was built, so any snapshot gives the same answer.
class SeenKeys {
 public:
  // A writer calls this for each key that it is about to add or remove. Returns true only if no snapshot and no write
  // set has the key.
  bool note_and_tell_if_new(const std::string& key, const Index& index, txn::Transaction& writer);

 private:
  struct OfIndex {
    std::string highest;
    std::optional<GrowingFilter> all;  // If it is there, it has every key.
    bool have_ascended = true;
  };

  Mutex mutex_;  // A leaf.
  std::map<std::uint64_t, OfIndex> by_index_id_ SHEAF_GUARDED_BY(mutex_);
};

}  // namespace sheaf::query
