#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/storage/store.h"
#include "txn/key_space.h"
#include "txn/timestamp.h"
#include "txn/vacant_ranges.h"

namespace sheaf::txn {

// A stored pair of sums. Additions merge at commit, so they never conflict.
struct Tally {
  static Tally decode(const SharedBytes& bytes) { return bytes ? load<Tally>(bytes->data()) : Tally(); }
  SharedBytes encode() const { return share({reinterpret_cast<const char*>(this), sizeof *this}); }

  Tally operator+(Tally other) const { return {.count = count + other.count, .bytes = bytes + other.bytes}; }

  std::int64_t count = 0;
  std::int64_t bytes = 0;
};

// Names a job that writes many keys in a series of transactions, such as a load. Only its address counts.
using BulkJob = const void*;

// What a transaction will change when it commits. Private to it until then.
struct WriteSet {
  struct Write {
    SharedBytes value;                 // A null value erases the key.
    bool tracked;                      // Whether the key table records the write.
    bool is_patched = false;           // The commit sets this if it stores the value as a patch.
    bool is_released = false;          // The commit sets this if it has let go of the value, which is then null.
    std::uint32_t replaced_bytes = 0;  // The size of the old value, which becomes garbage, if the writer knows it.
  };

  // The writes are kept in key order, which scans need and RocksDB inserts fastest.
  using Writes = std::map<std::string, Write, std::less<>>;

  // Returns the write for a key, and whether it is new.
  std::pair<Writes::iterator, bool> find_or_add(std::string key) {
    std::optional<Writes::iterator>& previous =
        latest[key.size() < id_prefix_size ? 0 : key[id_prefix_size - 1] & (latest.size() - 1)];
    const std::size_t count = writes.size();
    previous = writes.try_emplace(previous ? std::next(*previous) : writes.end(), std::move(key));
    return {*previous, writes.size() > count};
  }

  bool empty() const { return writes.empty() && erased_prefixes.empty() && additions.empty(); }

  Writes writes;
  // The latest write to each of a few collections and indexes. Their keys often ascend, and then need no search.
  std::array<std::optional<Writes::iterator>, 8> latest;
  VacantRanges vacant;
  BulkJob job = nullptr;
  std::vector<std::string> erased_prefixes;
  std::map<std::string, Tally, std::less<>> additions;
  std::vector<std::function<void(Timestamp)>> observers;
  std::vector<SharedBytes> log_entries;  // The entries to add to the ChangeLog.
  std::size_t bytes = 0;                 // The size of the log entries, and of the keys and values in `writes`.
  storage::Format format = storage::Format::Original;  // The earliest format that the store may have after the commit.
};

}  // namespace sheaf::txn
