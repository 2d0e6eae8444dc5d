#pragma once

#include <optional>
#include <vector>

#include "txn/page_cache.h"
#include "txn/snapshots.h"

namespace sheaf::txn {

class Engine;

// What the iterators of one transaction share.
class OpenIterators {
 public:
  void add(const storage::Iterator& iterator);
  void park() const;  // See storage::Iterator::Handle.
  void clear() { handles_.clear(); }

  bool offers_pages = true;

 private:
  std::vector<storage::Iterator::Handle> handles_;
};

// Walks one range of a snapshot, as a storage::Iterator does. It reads from the PageCache where that has pages, and
// otherwise from the store. What it reads there it offers to the cache, so it never reads ahead to fill a page.
class SnapshotIterator {
 public:
  // It starts on the range's first key. `engine` and `open` outlive it.
  SnapshotIterator(Engine& engine, SnapshotPtr snapshot, storage::KeyRange range, storage::Direction direction,
                   OpenIterators& open);
  SnapshotIterator(SnapshotIterator&&) noexcept = default;
  ~SnapshotIterator();

  const storage::KeyRange& range() const { return range_; }
  bool is_forward() const { return direction_ == storage::Direction::Forward; }
  bool precedes(std::string_view left, std::string_view right) const {
    return is_forward() ? left < right : right < left;
  }

  bool valid() const { return valid_; }
  std::string_view key() const { return visit_.page ? visit_.page->key(position_) : stored_->key(); }
  std::string_view value() const { return visit_.page ? visit_.page->value(position_) : stored_->value(); }

  // The bytes that value() lies in, for a caller that keeps it. Null if it lasts only until the iterator moves.
  const SharedBytes* value_owner() const { return visit_.page ? &page_values_ : nullptr; }

  bool is_being_cached() const { return visit_.page || visit_.wants_page; }

  void advance() {
    if (left_in_page_ == 0) return advance_beyond_page();
    --left_in_page_;
    position_ = ahead(1);
    if (left_in_page_ >= prefetched_ahead) prefetch(visit_.page->value(ahead(prefetched_ahead)));
  }

  void seek(std::string_view boundary);

 private:
  static constexpr std::size_t prefetched_ahead = 6;

  std::size_t ahead(std::size_t steps) const { return is_forward() ? position_ + steps : position_ - steps; }
  const std::string& range_end() const { return is_forward() ? range_.upper : range_.lower; }
  bool lies_before(std::string_view key, std::string_view boundary) const { return (key < boundary) == is_forward(); }

  void advance_beyond_page();
  void enter_stretches();
  bool enter_page();
  bool enter_store();
  bool take_stored_entry();
  void offer_up_to(std::string_view boundary);
  void offer_up_to_position();

  Engine& engine_;
  SnapshotPtr snapshot_;  // Null once the iterator has been moved from.
  storage::KeyRange range_;
  storage::Direction direction_;
  OpenIterators& open_;
  bool is_cacheable_ = PageCache::covers(range_);
  bool valid_ = false;

  // The iterator is between two boundaries, which belong to one stretch: `entered_at_` and visit_.edge.
  std::string entered_at_;
  PageCache::Visit visit_;
  bool has_crossed_edge_ = false;  // Since the last seek.

  std::size_t position_ = 0;  // In the page.
  std::size_t left_in_page_ = 0;
  SharedBytes page_values_;

  std::optional<storage::Iterator> stored_;
  bool stored_needs_seek_ = false;  // Otherwise it is on the iterator's own key, or behind it.
  Page::Builder read_;              // What the store has given since `entered_at_`, if the cache wants it.
};

}  // namespace sheaf::txn
