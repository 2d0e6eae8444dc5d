#pragma once

#include "txn/read_set.h"
#include "txn/snapshot_iterator.h"
#include "txn/write_set.h"

namespace sheaf::txn {

// A range of a snapshot, with a transaction's own writes laid over it. The transaction outlives the scan, and may go on
// writing: the scan sees what is written ahead of its position.
class Scan {
 public:
  // `read`, if given, is widened to cover each key that the scan reaches.
  Scan(SnapshotIterator stored, WriteSet& own, ReadSet::Range* read);

  // Moves to the first key, or the next. key() and value() last until the scan moves again.
  bool next() {
    const bool found = on_stored_ && !on_own_ && own_.writes.empty() ? advance_stored() : advance();
    if (read_ != nullptr) widen_read(found);
    return found;
  }
  std::string_view key() const { return own_value_ ? std::string_view(boundary_) : stored_.key(); }
  std::string_view value() const { return own_value_ ? std::string_view(*own_value_) : stored_.value(); }

  // The bytes that value() lies in, for a caller that keeps it. Null if it lasts only until the scan moves.
  const SharedBytes* value_owner() const { return own_value_ ? &own_value_ : stored_.value_owner(); }

  // Whether the page cache has the present key, or will be offered it.
  bool is_being_cached() const { return stored_.is_being_cached(); }

  // Makes next() go on as if the range began at `boundary` or, going backward, ended there.
  void skip_to(std::string_view boundary);

 private:
  bool advance_stored() {
    stored_.advance();
    finished_ = !stored_.valid();
    return on_stored_ = !finished_;
  }

  bool advance();
  void step();
  void pass_erased_keys();
  void widen_read(bool is_on_key);
  const WriteSet::Writes::value_type* following_write() const;
  bool is_on_erased_key() const { return on_own_ && !own_value_; }

  SnapshotIterator stored_;
  WriteSet& own_;
  ReadSet::Range* read_;

  // The position is stored_'s key if on_stored_. Otherwise it is boundary_: on that key if started_, else just before.
  bool on_stored_ = false;
  bool on_own_ = false;  // Whether the transaction has written the key at the position, which is then boundary_ too.
  bool started_ = false;
  bool finished_ = false;
  std::string boundary_;
  SharedBytes own_value_;  // The value of that write.
};

}  // namespace sheaf::txn
