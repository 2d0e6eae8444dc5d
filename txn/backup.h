#pragma once

#include <optional>
#include <unordered_map>

#include "txn/engine.h"

namespace sheaf::txn {

// A new store that is being filled. It refuses to open until it is finished.
class Copy {
 public:
  Copy(const std::string& path, storage::Format format);  // The path must be missing or empty.

  void add(std::string_view key, std::string_view value);
  void add_all(const Snapshot& snapshot, Interrupt& interrupt);
  void finish();  // It is on disk when this returns.

  std::int64_t bytes() const { return bytes_; }  // Of keys and values, before compression.
  Tally tally_of(std::uint64_t id) const;  // The keys added under an id in KeySpace::Data, and their values' bytes.

 private:
  void write_batch();

  storage::Store store_;
  std::optional<storage::Batch> batch_{std::in_place};
  std::int64_t bytes_ = 0;
  std::unordered_map<std::uint64_t, Tally> tallies_;
};

}  // namespace sheaf::txn
