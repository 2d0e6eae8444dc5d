#pragma once

#include <optional>
#include <unordered_map>

#include "txn/engine.h"

namespace sheaf::txn {

// A new store that is being filled. It refuses to open until it is finished.
class StoreCopy {
 public:
  StoreCopy(const std::string& path, storage::Format format);  // `path` must not exist, or be an empty directory.

  void add(std::string_view key, std::string_view value);
  void add_all(const Snapshot& snapshot, Interrupt& interrupt);
  void finish();  // Completes the copy, which is on disk when this returns.

  std::int64_t bytes() const { return bytes_; }  // The size of the keys and values added so far, before compression.
  // Counts the keys that were added under an id in KeySpace::Data, and the bytes of their values.
  Tally tally_of(std::uint64_t id) const;

 private:
  void write_batch();

  storage::Store store_;
  std::optional<storage::Batch> batch_{std::in_place};
  std::int64_t bytes_ = 0;
  std::unordered_map<std::uint64_t, Tally> tallies_;
};

}  // namespace sheaf::txn
