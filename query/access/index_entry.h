#pragma once

#include "query/catalog/index.h"

namespace sheaf::query {

// One entry that an index holds for a document.
//
// A unique index stores the record id in front of the payload, so that two documents with one key write the same stored
// key, and conflict. Any other index appends the record id to the key.
struct IndexEntry {
  auto operator<=>(const IndexEntry&) const = default;

  std::string key;      // It starts with the index's prefix.
  std::string payload;  // Whatever else the index type keeps. Usually nothing.
};

// All the entries that one index holds for one document.
struct IndexEntries {
  void add(std::string key, std::string_view payload = {});  // Throws once the document has too many bytes of them.

  std::vector<IndexEntry> entries;
  ArrayParts arrays{};
  std::size_t bytes = 0;  // Of these, and of the document's entries in earlier indexes.
};

// The entries are sorted, and their keys distinct. Throws if the document cannot be indexed. `other_bytes` are those of
// its entries in other indexes.
IndexEntries entries_of(const Index& index, bson::DocumentView document, Interrupt& interrupt,
                        std::size_t other_bytes = 0);

std::string stored_key(const Index& index, std::string key, RecordId record);
SharedBytes stored_value(const Index& index, std::string_view payload, RecordId record);

// An entry as it is read back. It refers to the stored bytes.
struct StoredEntry {
  static StoredEntry parse(const Index& index, std::string_view key, std::string_view value) {
    if (index.is_unique()) return {load_big_endian<RecordId>(value.data()), key, value.substr(sizeof(RecordId))};
    key.remove_suffix(sizeof(RecordId));
    return {load_big_endian<RecordId>(key.end()), key, value};
  }

  RecordId record = 0;
  std::string_view key;
  std::string_view payload;
};

// FNV-1a. What it gives is stored, so the function can never change.
std::uint64_t stable_hash(std::string_view bytes);

}  // namespace sheaf::query
