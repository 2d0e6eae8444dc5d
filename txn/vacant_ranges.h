#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "engine/storage/key_range.h"

namespace sheaf::txn {

// Ranges in which a transaction sees no key, because it has erased them all. Its scans note them and jump over them,
// or a transaction that empties a queue would pass all its earlier deletes with each search. Private to it.
class VacantRanges {
 public:
  using Range = std::pair<const std::string, std::string>;  // The upper bound, and then the lower.

  // Returns the range that holds `key`, or null.
  const Range* find(std::string_view key) const {
    const auto found = ranges_.upper_bound(key);
    return found != ranges_.end() && found->second <= key ? &*found : nullptr;
  }

  // Adds a range, and joins it with those that it overlaps.
  void add(storage::KeyRange range) {
    auto other = ranges_.upper_bound(range.lower);
    for (; other != ranges_.end() && other->second < range.upper; other = ranges_.erase(other)) {
      range = {std::min(range.lower, other->second), std::max(range.upper, other->first)};
    }
    ranges_.emplace_hint(other, std::move(range.upper), std::move(range.lower));
  }

  // Takes out a key that the transaction is about to give a value.
  void remove(std::string_view key) {
    const auto found = ranges_.upper_bound(key);
    if (found == ranges_.end() || key < found->second) return;
    std::string lower = std::exchange(found->second, std::string(key) + '\0');
    if (found->second == found->first) ranges_.erase(found);
    if (lower < key) ranges_.emplace(key, std::move(lower));
  }

 private:
  std::map<std::string, std::string, std::less<>> ranges_;  // They do not overlap.
};

}  // namespace sheaf::txn
