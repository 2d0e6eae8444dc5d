#pragma once

#include <atomic>
#include <memory>

#include "query/catalog/index_spec.h"
#include "query/catalog/wildcard.h"
#include "query/lang/common/key_tuples.h"
#include "query/lang/match/filter.h"

namespace sheaf::txn {
class Transaction;
}

namespace sheaf::query {

// The place of a document in its collection. They rise in the order of insertion.
using RecordId = std::uint64_t;

// The parts of an index's paths at which any document has ever had an array. Thread-safe.
// A bit is set before its document is committed and never cleared, since too many bits only cost a plan some speed.
class MultikeyState : public std::enable_shared_from_this<MultikeyState> {
 public:
  MultikeyState(txn::Transaction& reader, std::uint64_t index_id);

  std::uint32_t array_parts(std::size_t field) const { return seen_[field]; }
  bool has_arrays() const;
  // Bounds that were planned without a bit may miss the first document that has it, so a reader depends on the bits.
  void note_read_by(txn::Transaction& reader) const;

  // Sets the bits, and has `writer` store those that no commit has stored yet. Returns whether there were any.
  bool add(const ArrayParts& arrays, txn::Transaction& writer);

 private:
  std::uint64_t index_id_;
  std::atomic<std::uint32_t> seen_[max_key_fields];
  std::atomic<std::uint32_t> stored_[max_key_fields];
};

// An index, and the entries that it holds for a document. Immutable apart from its MultikeyState.
//
// A key is the index's prefix and a sort key for each field; a wildcard field has two, the path and the value. A unique
// index stores the record id as the key's value, so that two documents with one key write the same entry, and conflict.
// Any other appends the record id to the key.
class Index {
 public:
  struct Keys {
    void add(std::string key);

    std::vector<std::string> keys;  // Sorted and distinct, without record ids.
    ArrayParts arrays{};
    std::size_t bytes = 0;  // Counted against one limit for the document.
  };

  // Throws if the partial filter or the wildcard projection is not valid.
  Index(std::uint64_t id, IndexSpec spec, std::shared_ptr<MultikeyState> multikey);

  std::uint64_t id() const { return id_; }
  const IndexSpec& spec() const { return spec_; }
  const std::string& prefix() const { return prefix_; }
  const Filter& partial_filter() const { return partial_filter_; }
  const std::optional<WildcardPaths>& wildcard() const { return wildcard_; }
  MultikeyState& multikey() const { return *multikey_; }
  bool is_multikey() const;

  // Throws if the document cannot be indexed. `other_bytes` are those of its keys in other indexes.
  Keys keys_of(bson::DocumentView document, Interrupt& interrupt, std::size_t other_bytes = 0) const;
  // A quick test that is true only if the two documents have the same keys.
  bool is_unaffected(bson::DocumentView before, bson::DocumentView after) const;

  void append_field(std::string& key, std::size_t field, bson::ValueView value) const;

  std::string entry_key(std::string key, RecordId record) const;
  SharedBytes entry_value(RecordId record) const;
  static RecordId record_of(std::string_view entry_key, std::string_view entry_value);

  // The fields and values from which `document` got the key that `entry_key` starts with.
  bson::Document values_behind(std::string_view entry_key, bson::DocumentView document) const;

 private:
  std::string encode(std::span<const bson::ValueView> tuple) const;
  void add_wildcard_keys(bson::DocumentView document, Keys& keys) const;

  std::uint64_t id_;
  IndexSpec spec_;
  std::string prefix_;
  Filter partial_filter_;
  std::optional<WildcardPaths> wildcard_;
  std::shared_ptr<MultikeyState> multikey_;
};

}  // namespace sheaf::query
