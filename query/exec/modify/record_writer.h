#pragma once

#include "query/access/index_entry.h"
#include "query/access/record_store.h"
#include "query/exec/modify/change_entry.h"
#include "query/exec/modify/write_context.h"

namespace sheaf::query {

class Update;

// Changes the documents of one collection together with their index entries, the collection's size and the change
// log. The transaction got the collection from Catalog::for_write.
//
// A call that throws anything but Conflict has written nothing, so the calls before it can still be committed.
class RecordWriter {
 public:
  RecordWriter(const WriteContext& context, txn::Transaction& transaction, const Collection& collection);

  // The document as this collection stores it: see prepare_for_insert() and prepare_measurement().
  bson::Document prepare(bson::DocumentView document) const;

  RecordId insert(const bson::Document& document);  // It comes from prepare().
  void insert_all(std::span<const bson::Document> documents);
  void replace(RecordId record, bson::DocumentView before, const bson::Document& after, const Update& cause);
  void erase(RecordId record, bson::DocumentView document);

 private:
  struct IndexChange {
    const Index* index;
    std::vector<IndexEntry> removed;
    IndexEntries added;
    std::vector<IndexEntry> rewritten;  // Their keys stay, and their payloads change.
  };

  static std::size_t key_bytes(std::span<const IndexChange> changes) {
    return changes.empty() ? 0 : changes.back().added.bytes;
  }

  void validate(bson::DocumentView document, const bson::DocumentView* before) const;
  void claim(std::string_view key, bson::DocumentView document, const Index* index = nullptr);
  bool is_taken(const std::string& key, const Index& index);
  [[noreturn]] void fail_taken(const std::string& key, const Index& index, bson::DocumentView document);
  void claim_new_keys(const Index& index, const IndexEntries& added,
                      bson::DocumentView document);  // For prepareUnique.
  void claim_unique_keys(std::span<const IndexChange> changes, bson::DocumentView document);
  void write_entries(std::span<IndexChange> changes, RecordId record);
  bson::ValueView image_of(bson::DocumentView document) const;  // Missing unless the collection keeps images.
  void log(ChangeEntry entry);
  void log_replacement(bson::DocumentView before, bson::DocumentView after, const Update& cause);
  void enforce_cap(RecordId newest);

  const WriteContext& context_;
  txn::Transaction& transaction_;
  const Collection& collection_;
  RecordStore records_;
  const Namespace* logged_as_;  // Null if its changes are not logged.
  RecordId evicted_ = 0;        // The last that this writer dropped from a capped collection.
};

// The document as it is stored: with an _id, which comes first, and with empty timestamps at its top level filled in.
// Throws if its _id is of a kind that cannot be one.
bson::Document prepare_for_insert(bson::DocumentView document, const WriteContext& context);

[[noreturn]] void fail_duplicate_key(const Collection& collection, const Index& index, std::string_view key,
                                     bson::DocumentView document);

}  // namespace sheaf::query
