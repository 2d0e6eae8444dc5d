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

// The place of a document in its collection. They rise in the order of insertion, or in a time series in
// that of each source.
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

// What the entries of an index hold. An index keeps the layout that it was built with.
enum class EntryLayout {
  KeysOnly = 1,
  // An entry also says which types its key stands for, so a query can be answered without the document. A wildcard
  // index also has entries for empty documents and arrays, and knows at which paths it has met arrays.
  Typed = 2,
};

// The definition of an index. Immutable apart from its MultikeyState. Its IndexType makes and reads its entries.
class Index {
 public:
  // Throws if the partial filter or the wildcard projection is not valid.
  Index(std::uint64_t id, IndexSpec spec, EntryLayout layout, std::shared_ptr<MultikeyState> multikey);

  std::uint64_t id() const { return id_; }
  const IndexSpec& spec() const { return spec_; }
  bool is_unique() const { return is_unique_; }
  EntryLayout layout() const { return layout_; }
  const std::string& prefix() const { return prefix_; }  // Of the keys of all its entries.
  const Filter& partial_filter() const { return partial_filter_; }
  const std::optional<WildcardPaths>& wildcard() const { return wildcard_; }
  MultikeyState& multikey() const { return *multikey_; }

 private:
  std::uint64_t id_;
  IndexSpec spec_;
  bool is_unique_ = spec_.is_unique();
  EntryLayout layout_;
  std::string prefix_;
  Filter partial_filter_;
  std::optional<WildcardPaths> wildcard_;
  std::shared_ptr<MultikeyState> multikey_;
};

}  // namespace sheaf::query
