#include "txn/page_cache.h"

#include "engine/base/assert.h"
#include "txn/key_space.h"

namespace sheaf::txn {
namespace {

// A tracked stretch also pays for the gap that may follow it.
std::size_t cost_of_stretch(const OrderedKey& lower_bound) {
  constexpr std::size_t node_bytes = 168;
  return 2 * (node_bytes + lower_bound.bytes().size());
}

}  // namespace

PageCache::PageCache(std::size_t budget_bytes)
    : budget_(budget_bytes),
      stretches_{{OrderedKey(""), {}}, {OrderedKey(storage::KeyRange::everything().upper), {}}} {}

bool PageCache::covers(const storage::KeyRange& range) {
  return space_of(range.lower) == KeySpace::Data && range.upper <= prefix_end(make_key(KeySpace::Data));
}

PageCache::Stretches::iterator PageCache::stretch_of(std::string_view key) {
  return std::prev(stretches_.upper_bound(OrderedKeyView(key)));
}

PagePtr PageCache::use(Stretch& stretch, Timestamp snapshot) {
  if (!stretch.page || stretch.changed_at > snapshot) return nullptr;
  stretch.used_at = ++clock_;
  queue_.splice(queue_.end(), queue_, *stretch.place);
  return stretch.page;
}

// A scan never displaces what has been used since it began. So one that is larger than the cache keeps its first pages
// for the next time, and does not push out those that others are using.
void PageCache::visit(std::string_view boundary, storage::Direction direction, Timestamp snapshot, Visit& visit) {
  const bool is_forward = direction == storage::Direction::Forward;
  const OrderedKeyView sought(boundary);
  const Lock lock(mutex_);
  if (visit.began == 0) visit.began = ++clock_;
  const auto next = is_forward ? stretches_.upper_bound(sought) : stretches_.lower_bound(sought);
  auto& [lower_bound, stretch] = *std::prev(next);
  visit.edge = is_forward ? next->first.bytes() : lower_bound.bytes();
  visit.page = use(stretch, snapshot);
  const bool has_room = used_ + Page::Builder::max_bytes <= budget_;
  visit.wants_page = !stretch.page && (has_room || (!queue_.empty() && queue_.front()->second.used_at < visit.began));
}

PagePtr PageCache::find(std::string_view key, Timestamp snapshot) {
  const Lock lock(mutex_);
  return use(stretch_of(key)->second, snapshot);
}

void PageCache::offer(const storage::KeyRange& range, Timestamp snapshot, PagePtr page) {
  SHEAF_ASSERT(range.lower < range.upper && covers(range));
  Stretches bounds{{OrderedKey(range.lower), {}}, {OrderedKey(range.upper), {}}};
  Queue place(1);

  const Lock lock(mutex_);
  auto first = stretch_of(range.lower);
  auto end = stretches_.lower_bound(OrderedKeyView(range.upper));
  Timestamp changed_at = 0;
  for (auto overlapped = first; overlapped != end; ++overlapped) {
    changed_at = std::max(changed_at, overlapped->second.changed_at);
    make_gap(overlapped);
  }
  // What is left of the first and the last of those, outside the range, stays as a gap.
  bounds.rbegin()->second.changed_at = std::prev(end)->second.changed_at;
  stretches_.erase(std::next(first), end);
  end = stretches_.insert(end, bounds.extract(std::next(bounds.begin())));
  first = stretches_.insert(end, bounds.extract(bounds.begin()));

  if (changed_at > snapshot) page.reset();
  used_ += cost_of_stretch(first->first) + (page ? page->memory_used() : 0);
  place.front() = first;
  first->second = {.changed_at = changed_at, .page = std::move(page), .place = place.begin(), .used_at = ++clock_};
  queue_.splice(queue_.end(), place);

  join_to_previous_gap(std::prev(first));
  join_to_previous_gap(std::next(end));
  evict();
}

void PageCache::record(Timestamp committed, const KeyList& keys, std::span<const std::string> erased_prefixes) {
  const auto outdate = [&](Stretch& stretch) SHEAF_REQUIRES(mutex_) {
    stretch.changed_at = committed;
    drop_page(stretch);
  };

  const Lock lock(mutex_);
  auto next = stretches_.begin();  // The stretch after that of the previous key.
  for (const std::string_view key : keys) {
    if (space_of(key) != KeySpace::Data || key < next->first.bytes()) continue;
    next = stretches_.upper_bound(OrderedKeyView(key));
    outdate(std::prev(next)->second);
  }
  for (const std::string& prefix : erased_prefixes) {
    const auto end = stretches_.lower_bound(OrderedKeyView(prefix_end(prefix)));
    for (auto stretch = stretch_of(prefix); stretch != end; ++stretch) outdate(stretch->second);
  }
}

std::size_t PageCache::memory_used() const {
  const Lock lock(mutex_);
  return used_;
}

void PageCache::drop_page(Stretch& stretch) {
  if (stretch.page) used_ -= std::exchange(stretch.page, nullptr)->memory_used();
}

void PageCache::make_gap(Stretches::iterator stretch) {
  if (!stretch->second.place) return;
  drop_page(stretch->second);
  used_ -= cost_of_stretch(stretch->first);
  queue_.erase(*std::exchange(stretch->second.place, std::nullopt));
}

void PageCache::join_to_previous_gap(Stretches::iterator stretch) {
  if (stretch == stretches_.begin() || std::next(stretch) == stretches_.end()) return;
  Stretch& previous = std::prev(stretch)->second;
  if (previous.place || stretch->second.place) return;
  previous.changed_at = std::max(previous.changed_at, stretch->second.changed_at);
  stretches_.erase(stretch);
}

void PageCache::evict() {
  while (used_ > budget_) {
    const auto oldest = queue_.front();
    make_gap(oldest);
    join_to_previous_gap(std::next(oldest));
    join_to_previous_gap(oldest);
  }
}

}  // namespace sheaf::txn
