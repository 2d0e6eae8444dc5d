#include "txn/page.h"

#include <algorithm>

namespace sheaf::txn {
namespace {

std::uint64_t number_at_end(std::string_view key) {
  return key.size() < sizeof(std::uint64_t) ? 0 : load_big_endian<std::uint64_t>(key.end() - sizeof(std::uint64_t));
}

}  // namespace

// The keys of records end with consecutive numbers, so a guess usually spares the search and its cache misses.
std::size_t Page::lower_bound(std::string_view key) const {
  if (const std::uint64_t guess = number_at_end(key) - first_number_; guess < size() && this->key(guess) == key)
    return guess;
  return std::ranges::partition_point(slots_, [&](const Slot& slot) { return key_in(slot) < key; }) - slots_.begin();
}

std::size_t Page::memory_used() const {
  constexpr std::size_t allocator_overhead = 160;
  return sizeof *this + allocator_overhead + slots_.size() * sizeof(Slot) + keys_.size() + values_.size();
}

void Page::Builder::add(std::string_view key, std::string_view value) {
  const auto size_of = [](std::string_view bytes) { return static_cast<std::uint32_t>(bytes.size()); };
  const Slot slot{size_of(keys_), size_of(key), size_of(values_), size_of(value)};
  keys_.append(key);
  values_.append(value);
  slots_.push_back(slot);
}

// The copies have no spare capacity.
PagePtr Page::Builder::finish(bool is_descending) const {
  const auto page = std::make_shared<Page>();
  page->slots_ = slots_;
  if (is_descending) std::ranges::reverse(page->slots_);
  page->keys_ = keys_;
  page->values_ = values_;
  if (page->size() > 0) page->first_number_ = number_at_end(page->key(0));
  return page;
}

void Page::Builder::clear() {
  slots_.clear();
  keys_.clear();
  values_.clear();
  if (values_.capacity() > 4 * max_bytes) values_.shrink_to_fit();
}

}  // namespace sheaf::txn
