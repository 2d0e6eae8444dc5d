#pragma once

#include "txn/read_set.h"
#include "txn/write_set.h"

namespace sheaf::txn {

// A range of a snapshot, with a transaction's own writes laid over it. The transaction outlives the scan, and may go on
// writing: the scan sees what is written ahead of its position.
class Scan {
 public:
  // `read`, if given, is widened to cover each key that the scan reaches.
  Scan(storage::Iterator stored, const WriteSet::Writes& own, storage::KeyRange range, storage::Direction direction,
       ReadSet::Range* read);

  // Moves to the first key, or the next. key() and value() last until the scan moves again.
  bool next() {
    const bool found = advance();
    if (read_ != nullptr) widen_read(found);
    return found;
  }
  std::string_view key() const { return own_value_ ? std::string_view(boundary_) : stored_.key(); }
  std::string_view value() const { return own_value_ ? std::string_view(*own_value_) : stored_.value(); }

  // Makes next() go on as if the range began at `boundary` or, going backward, ended there.
  void skip_to(std::string_view boundary);

 private:
  bool advance();
  void widen_read(bool is_on_key);
  const WriteSet::Writes::value_type* following_write() const;
  bool precedes(std::string_view left, std::string_view right) const { return forward_ ? left < right : right < left; }

  storage::Iterator stored_;
  const WriteSet::Writes& own_;
  storage::KeyRange range_;
  bool forward_;
  ReadSet::Range* read_;

  // The position is stored_'s key if on_stored_. Otherwise it is boundary_: on that key if started_, else just before.
  bool on_stored_ = false;
  bool started_ = false;
  bool finished_ = false;
  std::string boundary_;
  SharedBytes own_value_;  // Set while the position is on one of the transaction's own writes.
};

}  // namespace sheaf::txn
