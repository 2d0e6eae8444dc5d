#pragma once

#include <cstddef>
#include <memory>

#include "engine/storage/format.h"

namespace rocksdb {
class FileSystem;
}

namespace sheaf::storage {

enum class Medium {
  Disk,
  ReadOnlyDisk,  // No byte of the directory changes, and other readers may have it open too.
  Memory,
};

// What tests change.
struct Tuning {
  std::size_t memtable_bytes = std::size_t{64} << 20;  // The most. The sizes of tables and levels follow it.
  std::shared_ptr<rocksdb::FileSystem> files;          // It takes the place of the system's.
  Format newest_format = Format::Newest;
};

}  // namespace sheaf::storage
