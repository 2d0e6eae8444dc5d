#pragma once

#include <rocksdb/options.h>

namespace sheaf::storage {

// How RocksDB is set up, for a store and for salvaging one.
rocksdb::Options make_options(std::size_t block_cache_bytes);

}  // namespace sheaf::storage
