#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/base/bytes.h"
#include "engine/storage/store.h"
#include "txn/timestamp.h"

namespace sheaf::txn {

// A stored pair of sums. Additions merge at commit, so they never conflict.
struct Tally {
  static Tally decode(const SharedBytes& bytes) { return bytes ? load<Tally>(bytes->data()) : Tally(); }
  SharedBytes encode() const { return share({reinterpret_cast<const char*>(this), sizeof *this}); }

  Tally operator+(Tally other) const { return {.count = count + other.count, .bytes = bytes + other.bytes}; }

  std::int64_t count = 0;
  std::int64_t bytes = 0;
};

// What a transaction will change when it commits. Private to it until then.
struct WriteSet {
  struct Write {
    SharedBytes value;                 // A null value erases the key.
    bool tracked;                      // Whether the key table records the write.
    bool is_patched = false;           // The commit sets this if it stores the value as a patch.
    std::uint32_t replaced_bytes = 0;  // The size of the old value, which becomes garbage, if the writer knows it.
  };

  // The writes are kept in key order, which scans need and RocksDB inserts fastest.
  using Writes = std::map<std::string, Write, std::less<>>;

  bool empty() const { return writes.empty() && erased_prefixes.empty() && additions.empty(); }

  Writes writes;
  std::vector<std::string> erased_prefixes;
  std::map<std::string, Tally, std::less<>> additions;
  std::vector<std::function<void(Timestamp)>> observers;
  std::vector<SharedBytes> log_entries;  // The entries to add to the ChangeLog.
  std::size_t bytes = 0;                 // The size of the log entries, and of the keys and values in `writes`.
  storage::Format format = storage::Format::Original;  // The earliest format that the store may have after the commit.
};

}  // namespace sheaf::txn
