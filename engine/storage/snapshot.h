#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "engine/storage/key_range.h"
#include "engine/storage/memory_reserve.h"

namespace rocksdb {
class DB;
class Snapshot;
}  // namespace rocksdb

namespace sheaf::storage {

class RocksInstance;

// A store's content at one moment.
struct SnapshotState {
  // Every call that reads from `db` goes through this, since RocksDB is not built for exceptions.
  template <class Call>
  auto read(Call call) const {
    require_memory_reserve();
    try {
      const InsideRocksDB inside;
      return call();
    } catch (const std::bad_alloc&) {
      recover_from_failed_read();
      throw;
    }
  }

  void recover_from_failed_read() const noexcept;

  rocksdb::DB* db = nullptr;
  const rocksdb::Snapshot* moment = nullptr;  // Null for a DB that nothing writes to.
  RocksInstance* database = nullptr;          // Null for the copy that a salvage reads.
};

// Keeps that content readable.
using Snapshot = std::shared_ptr<const SnapshotState>;

// Nothing if the key does not exist. Unlike an Iterator, this knows of erased prefixes.
std::optional<std::string> get(const SnapshotState& snapshot, std::string_view key);

std::int64_t approximate_size(const SnapshotState& snapshot, const KeyRange& range);  // Now, on disk and in memory.

}  // namespace sheaf::storage
