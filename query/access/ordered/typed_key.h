#pragma once

#include "engine/bson/builder.h"
#include "query/access/access_path.h"
#include "query/access/index_entry.h"

namespace sheaf::query {

// A sort key does not tell 1 from 1.0, null from a missing field, or in which order a document has its fields. The
// payload of a typed entry does, so that a query can be answered from the index with exactly what the document holds.
// docs/storage-format.md gives its bytes.

// The payload for the entries of a document.
std::string describe_types(const IndexSpec& spec, bson::DocumentView document, const KeyTuples& tuples);

// Splits a key into the sort keys of its first `count` fields.
using FieldKeys = std::array<std::string_view, max_key_fields + 1>;
void split_key(const AccessPath& path, std::string_view key, std::size_t count, FieldKeys& keys);

// Turns typed entries back into documents that have some of their fields. It refers to the path.
class KeyDecoder {
 public:
  KeyDecoder(const AccessPath& path, FieldSet wanted) : path_(path), wanted_(wanted) {}

  // Nothing if a wanted value cannot be told from the entry. The document is valid until the next call.
  std::optional<bson::DocumentView> decode(const StoredEntry& entry);

 private:
  void add(std::string_view path, bson::ValueView value);

  const AccessPath& path_;
  FieldSet wanted_;
  FieldKeys keys_;
  bson::Builder document_;
  std::string_view open_path_;  // Of the subdocument that is open in document_, with a dot at its end.
  std::string buffer_;
};

}  // namespace sheaf::query
