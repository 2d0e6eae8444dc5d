#pragma once

#include <rocksdb/db.h>
#include <rocksdb/options.h>

#include <string>
#include <unordered_map>

namespace sheaf::storage {

// How RocksDB is set up, for a store and for salvaging one.
rocksdb::Options make_options(std::size_t block_cache_bytes);

// The options that follow the room on the disk. Space gives the reasons.
struct Geometry {
  using Settings = std::unordered_map<std::string, std::string>;

  Settings settings() const;  // For DB::SetOptions().
  rocksdb::Options applied_to(const rocksdb::Options& options) const;

  bool operator==(const Geometry&) const = default;

  std::int64_t unit = 0;
  bool is_tight = false;  // Writers wait for compactions sooner, so that no backlog outgrows the reserve.
  bool compacts = true;   // False for a while after a compaction has failed.
};

}  // namespace sheaf::storage
