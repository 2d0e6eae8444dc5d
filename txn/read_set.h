#pragma once

#include <deque>
#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "engine/storage/store.h"

namespace sheaf::txn {

// What a serializable transaction has read: keys, whether they were there or not, and ranges as far as they were
// scanned. Private to it. One that outgrows its budget counts as having read everything.
class ReadSet {
 public:
  // Tells which keys of its range a scan wants, if it skips some.
  using KeyTest = std::function<bool(std::string_view key)>;

  struct Range {
    storage::KeyRange covered;  // The scan widens this range as it goes.
    KeyTest wants;              // Null if the scan wants every key.
  };

  void add_key(std::string_view key);
  void add_prefix(const std::string& prefix);
  // Adds a range for a scan to widen. The result lasts as long as the set, and is null if it need not be kept up to
  // date.
  Range* add_range(storage::KeyRange covered, KeyTest wants);

  void clear() noexcept;

  // Prepares the set for contains(). Call it after the last read.
  void seal();
  bool contains(std::string_view key) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Keys = std::unordered_set<std::string, Hash, std::equal_to<>>;

  struct Sorted {
    const Range* range;
    std::string_view reach;  // The highest upper bound of this range and those before it.
  };

  bool is_everything() const;

  Keys keys_;
  Keys prefixes_;  // The prefixes added so far, so that each becomes a range only once.
  std::deque<Range> ranges_;
  std::vector<Sorted> sorted_;  // The ranges, ordered by their lower bounds.
  std::size_t bytes_ = 0;
};

}  // namespace sheaf::txn
