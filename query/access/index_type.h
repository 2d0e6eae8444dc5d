#pragma once

#include <span>

#include "query/access/access_path.h"
#include "query/access/index_entry.h"

namespace sheaf::query {

// What a query asks of an index.
struct AccessRequest {
  std::span<const Predicate* const> conditions;  // A document must pass them all.
  const bson::Collator* collator = nullptr;
};

// Reads the entries of an AccessPath, in its order. A document with several entries may come more than once.
class IndexCursor {
 public:
  enum class Step {
    Entry,
    Miss,  // It met a key outside the bounds. Saying so keeps each step short, which a race between plans needs.
    End,
  };

  virtual ~IndexCursor() = default;

  virtual Step next() = 0;
  const StoredEntry& entry() const { return entry_; }        // Valid until the next step.
  bson::DocumentView metadata() const { return metadata_; }  // Of the entry's document, and valid as long.

  // Makes next() pass over the entries that agree with the current one in their first `count` fields.
  virtual void skip_past(std::size_t count) = 0;

  // Whether next() is sure to end, as far as that is known without looking.
  virtual bool is_exhausted() const = 0;

 protected:
  StoredEntry entry_;
  bson::DocumentView metadata_;
};

// A kind of index: which entries a document has, which queries those can serve, and how they are read. It has no state.
// A new kind is a folder beside ordered/, and a row in index_type.cpp.
class IndexType {
 public:
  // Throws if the document cannot be indexed.
  virtual void add_entries(const Index& index, bson::DocumentView document, IndexEntries& entries) const = 0;

  // A quick test that is true only if the two documents have the same entries.
  virtual bool has_same_entries(const Index& /*index*/, bson::DocumentView /*before*/,
                                bson::DocumentView /*after*/) const {
    return false;
  }

  // Adds each way in which the index could be searched. That includes a scan of it all, if that finds each document.
  virtual void propose(const Index& index, const AccessRequest& request, std::vector<AccessPath>& paths) const = 0;

  // The cursor refers to both arguments.
  virtual std::unique_ptr<IndexCursor> open(const AccessPath& path, txn::Transaction& transaction) const = 0;

  // The key for one value of each of the index's fields. Nothing if its keys are not made like that.
  virtual std::optional<std::string> key_for(const Index& /*index*/,
                                             std::span<const bson::ValueView> /*values*/) const {
    return std::nullopt;
  }

  // The fields and values from which `document` got `key`, as returnKey and a DuplicateKey error show them.
  virtual bson::Document values_behind(const Index& /*index*/, std::string_view /*key*/,
                                       bson::DocumentView /*document*/) const {
    return {};
  }

 protected:
  ~IndexType() = default;
};

// Whether the top-level field in which `path` starts is the same in both.
bool have_same_field(std::string_view path, bson::DocumentView before, bson::DocumentView after);

const IndexType& type_of(const Index& index);

}  // namespace sheaf::query
