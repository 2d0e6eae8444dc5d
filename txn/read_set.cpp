#include "txn/read_set.h"

#include <algorithm>

#include "engine/base/assert.h"

namespace sheaf::txn {
namespace {

constexpr std::size_t budget_bytes = std::size_t{128} << 20;

// What the containers and the allocator add to the bytes themselves.
constexpr std::size_t key_overhead = 80;
constexpr std::size_t range_overhead = 320;

}  // namespace

bool ReadSet::is_everything() const { return bytes_ > budget_bytes; }

void ReadSet::add_key(std::string_view key) {
  if (is_everything() || keys_.contains(key)) return;
  keys_.emplace(key);
  bytes_ += key.size() + key_overhead;
}

void ReadSet::add_prefix(const std::string& prefix) {
  if (prefixes_.insert(prefix).second) add_range(storage::KeyRange::with_prefix(prefix), nullptr);
}

ReadSet::Range* ReadSet::add_range(storage::KeyRange covered, KeyTest wants) {
  if (is_everything()) return nullptr;
  bytes_ += covered.lower.size() + covered.upper.size() + range_overhead;
  return &ranges_.emplace_back(Range{.covered = std::move(covered), .wants = std::move(wants)});
}

void ReadSet::clear() noexcept {
  keys_ = Keys();
  prefixes_ = Keys();
  ranges_.clear();
  sorted_.clear();
  bytes_ = 0;
}

void ReadSet::seal() {
  sorted_.clear();
  for (const Range& range : ranges_) sorted_.push_back({.range = &range, .reach = range.covered.upper});
  std::ranges::sort(sorted_, {}, [](const Sorted& entry) -> std::string_view { return entry.range->covered.lower; });
  for (std::size_t at = 1; at < sorted_.size(); ++at) {
    sorted_[at].reach = std::max(sorted_[at].reach, sorted_[at - 1].reach);
  }
}

bool ReadSet::contains(std::string_view key) const {
  SHEAF_ASSERT(sorted_.size() == ranges_.size());  // seal() has been called.
  if (is_everything() || keys_.contains(key)) return true;
  auto entry = std::ranges::partition_point(sorted_, [&](const Sorted& at) { return at.range->covered.lower <= key; });
  while (entry != sorted_.begin() && key < (--entry)->reach) {
    const Range& range = *entry->range;
    if (key < range.covered.upper && (!range.wants || range.wants(key))) return true;
  }
  return false;
}

}  // namespace sheaf::txn
