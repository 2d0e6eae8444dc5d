#pragma once

#include <rocksdb/db.h>

#include <memory>

namespace sheaf::storage {

enum class OpenMode { ReadWrite, ReadOnly };

// DB::Open() for every release of RocksDB that Sheaf builds with. It leaves no thread of RocksDB's own running.
rocksdb::Status open_rocksdb(const rocksdb::Options& options, const std::string& path, OpenMode access,
                             std::unique_ptr<rocksdb::DB>& db);

}  // namespace sheaf::storage
