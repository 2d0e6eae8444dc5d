#include "txn/snapshot_iterator.h"

#include "txn/engine.h"

namespace sheaf::txn {
namespace {

// Between two pages that do not touch, a later scan has to seek in the store, which costs more than this many steps.
constexpr std::size_t least_entries_of_lone_page = 4;

std::string boundary_above(std::string_view key) { return std::string(key) + '\0'; }

}  // namespace

void OpenIterators::add(const storage::Iterator& iterator) {
  if (handles_.size() == handles_.capacity()) {
    std::erase_if(handles_, std::mem_fn(&storage::Iterator::Handle::has_expired));
    handles_.reserve(2 * handles_.size());  // Growing keeps this pruning rare, however many scans stay open.
  }
  handles_.emplace_back(iterator);
}

void OpenIterators::park() const {
  for (const storage::Iterator::Handle& handle : handles_) handle.park();
}

SnapshotIterator::SnapshotIterator(Engine& engine, SnapshotPtr snapshot, storage::KeyRange range,
                                   storage::Direction direction, OpenIterators& open)
    : engine_(engine), snapshot_(std::move(snapshot)), range_(std::move(range)), direction_(direction), open_(open) {
  seek(is_forward() ? range_.lower : range_.upper);
}

SnapshotIterator::~SnapshotIterator() {
  try {
    if (snapshot_) offer_up_to_position();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the cache does without the page.
  }
}

void SnapshotIterator::seek(std::string_view boundary) {
  offer_up_to_position();
  const std::string_view range_start = is_forward() ? range_.lower : range_.upper;
  entered_at_ = precedes(boundary, range_start) ? range_start : boundary;
  has_crossed_edge_ = false;
  stored_needs_seek_ = true;
  enter_stretches();
}

// If a read fails, the iterator is left invalid, and so offers nothing.
void SnapshotIterator::advance_beyond_page() {
  valid_ = false;
  if (!visit_.page) {
    stored_->advance();
    valid_ = take_stored_entry();
    if (valid_) return;
  }
  entered_at_.swap(visit_.edge);
  has_crossed_edge_ = true;
  enter_stretches();
}

// Goes from `entered_at_` to the first key, through any number of empty stretches.
void SnapshotIterator::enter_stretches() {
  valid_ = false;
  left_in_page_ = 0;
  while (precedes(entered_at_, range_end())) {
    if (is_cacheable_) engine_.pages().visit(entered_at_, direction_, snapshot_->time, visit_);
    if (!is_cacheable_ || precedes(range_end(), visit_.edge)) visit_.edge = range_end();
    valid_ = visit_.page ? enter_page() : enter_store();
    if (valid_) return;
    entered_at_.swap(visit_.edge);
    has_crossed_edge_ = true;
  }
}

bool SnapshotIterator::enter_page() {
  const auto [lower, upper] = std::minmax(entered_at_, visit_.edge);
  const std::size_t begin = visit_.page->lower_bound(lower);
  const std::size_t end = visit_.page->lower_bound(upper);
  if (begin == end) return false;
  position_ = is_forward() ? begin : end - 1;
  left_in_page_ = end - begin - 1;
  page_values_ = Page::share_values(visit_.page);
  for (std::size_t steps = 0; steps <= std::min(left_in_page_, prefetched_ahead); ++steps)
    prefetch(visit_.page->value(ahead(steps)));
  return true;
}

bool SnapshotIterator::enter_store() {
  if (!stored_) {
    open_.add(stored_.emplace(engine_.store().iterate(snapshot_->stored, range_, direction_, entered_at_)));
  } else if (stored_needs_seek_ || (stored_->valid() && lies_before(stored_->key(), entered_at_))) {
    stored_->seek(entered_at_);
  }
  stored_needs_seek_ = false;
  read_.clear();
  visit_.wants_page = visit_.wants_page && open_.offers_pages;
  return take_stored_entry();
}

// Returns false if the stretch ends before the store's entry. A full page ends it there.
bool SnapshotIterator::take_stored_entry() {
  if (stored_->valid() && lies_before(stored_->key(), visit_.edge)) {
    if (!read_.is_full()) {
      if (visit_.wants_page) read_.add(stored_->key(), stored_->value());
      return true;
    }
    visit_.edge = is_forward() ? std::string(stored_->key()) : boundary_above(stored_->key());
  }
  has_crossed_edge_ = has_crossed_edge_ || visit_.edge != range_end();
  offer_up_to(visit_.edge);
  return false;
}

void SnapshotIterator::offer_up_to(std::string_view boundary) {
  if (!std::exchange(visit_.wants_page, false)) return;
  if (read_.size() < least_entries_of_lone_page && !has_crossed_edge_) return;
  storage::KeyRange range{.lower = entered_at_, .upper = std::string(boundary)};
  if (!is_forward()) range.lower.swap(range.upper);
  engine_.pages().offer(range, snapshot_->time, read_.finish(!is_forward()));
}

void SnapshotIterator::offer_up_to_position() {
  if (valid_ && visit_.wants_page) offer_up_to(is_forward() ? boundary_above(key()) : std::string(key()));
}

}  // namespace sheaf::txn
