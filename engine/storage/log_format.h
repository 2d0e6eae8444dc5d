#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rocksdb {
class FileSystem;
}

// The framing that RocksDB gives its write-ahead logs and its manifest. docs/storage-format.md describes it.
namespace sheaf::storage {

bool is_write_ahead_log(std::string_view path);
bool is_manifest(std::string_view path);
bool is_table(std::string_view path);

std::uint32_t crc32c(std::string_view bytes);

struct LogContent {
  std::uint64_t intact_bytes = 0;  // Up to the end of the last whole record before any damage.
  std::uint64_t intact_records = 0;
  std::uint64_t later_records = 0;  // Those whose end can still be made out beyond the damage.
};

// A file that is missing has no content.
LogContent inspect_log(rocksdb::FileSystem& files, const std::string& path);

}  // namespace sheaf::storage
