#pragma once

#include <array>

#include "query/catalog/collection.h"
#include "txn/transaction.h"

namespace sheaf::query {

// The documents of one collection, as one transaction sees them. It is the only code that makes a record's key. Cheap
// to make, and it refers to both its arguments.
class RecordStore {
 public:
  // Even the insertion of a record up to this id is tracked, so the key table can answer for it without an iterator.
  static constexpr RecordId last_tracked_record = 128;

  // What a record is stored and claimed under.
  struct Key {
    std::string_view bytes() const { return {data.data(), data.size()}; }

    std::array<char, 17> data;
  };

  // Walks records in the order of their ids, or against it. bytes() and document() last until it moves.
  class Walk {
   public:
    explicit Walk(txn::Scan scan) : scan_(std::move(scan)) {}

    bool next() { return scan_.next(); }
    RecordId id() const { return load_big_endian<RecordId>(scan_.key().end() - sizeof(RecordId)); }
    std::string_view bytes() const { return scan_.value(); }
    bson::DocumentView document() const { return bson::DocumentView(bytes().data()); }
    bool is_being_cached() const { return scan_.is_being_cached(); }
    const SharedBytes* owner() const { return scan_.value_owner(); }  // See txn::Scan::value_owner().

   private:
    txn::Scan scan_;
  };

  RecordStore(txn::Transaction& transaction, const Collection& collection)
      : transaction_(transaction), collection_(collection) {}

  static storage::KeyRange key_range(const Collection& collection);
  Key key_of(RecordId record) const;
  std::string size_key() const;  // Of the tally of documents and their bytes.

  txn::Tally size() const { return transaction_.get_tally(size_key()); }
  RecordId last_id() const;  // No record has had a later one. It costs no read, so it also serves as a rough size.

  // The records from `first` up to, and not including, `end`.
  Walk walk(storage::Direction direction = storage::Direction::Forward, RecordId first = 0,
            RecordId end = UINT64_MAX) const;

  // Scans those records only so that the page cache gets them, and stops if it does not take them.
  void cache_range(RecordId first, RecordId end) const;

  // Cuts the ids into ranges of one length. Returns the first id of each, and then the end of the last.
  std::vector<RecordId> split(std::size_t parts) const;

  // Null if there is no such record. The second goes past the key table, which suits a reader on an old snapshot.
  SharedBytes fetch(RecordId record) const { return transaction_.get(key_of(record).bytes()); }
  SharedBytes fetch_untracked(RecordId record) const { return transaction_.get_untracked(key_of(record).bytes()); }

  // The same for one of very many fetches, which must not push the documents in use out of the key table.
  SharedSlice fetch_in_bulk(RecordId record) const { return transaction_.get_in_bulk(key_of(record).bytes()); }

  // Whether guessing that many ids is cheaper than a scan. It is not if the sample is large, or most ids are unused.
  bool can_sample(std::size_t count) const;

  // The ids of `count` different records, or of all if there are fewer. Each is as likely as any other.
  std::vector<RecordId> sample(std::size_t count, Interrupt& interrupt) const;

  // These keep the tally. The caller of the last two has claimed the record's key.
  RecordId insert(const bson::Document& document) const;
  void replace(RecordId record, bson::DocumentView before, const bson::Document& after) const;
  void erase(RecordId record, bson::DocumentView document) const;

 private:
  std::atomic<RecordId>& last_record() const;
  RecordId outermost_id(storage::Direction from) const;  // 0 if there is no record.

  txn::Transaction& transaction_;
  const Collection& collection_;
};

}  // namespace sheaf::query
