#pragma once

#include <string_view>

namespace rocksdb {
class Status;
}

namespace sheaf::storage {

// Throws the Error that a failure of RocksDB stands for. `action` completes "the store could not".
void check(const rocksdb::Status& status, std::string_view action);

}  // namespace sheaf::storage
