#include "engine/storage/log_format.h"

#include <rocksdb/file_system.h>

#include <array>
#include <bit>

#include "engine/base/bytes.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

constexpr std::size_t block_size = 32'768;
constexpr std::size_t length_offset = 4;
constexpr std::size_t kind_offset = 6;
constexpr std::size_t header_size = 7;

// A record that crosses blocks is stored in several fragments.
enum class Fragment : char { First = 2, Middle = 3 };

constexpr auto crc_table = [] {
  std::array<std::uint32_t, 256> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    std::uint32_t remainder = byte;
    for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ ((remainder & 1) * 0x82F6'3B78);
    table[byte] = remainder;
  }
  return table;
}();

// 0 unless `rest` starts with a fragment whose checksum is right.
std::size_t size_of_fragment(std::string_view rest) {
  const std::size_t size = header_size + load<std::uint16_t>(&rest[length_offset]);
  if (size > rest.size()) return 0;
  const std::uint32_t masked = std::rotr(crc32c(rest.substr(kind_offset, size - kind_offset)), 15) + 0xA282'EAD8;
  return masked == load<std::uint32_t>(rest.data()) ? size : 0;
}

}  // namespace

bool is_write_ahead_log(std::string_view path) { return path.ends_with(".log"); }
bool is_manifest(std::string_view path) { return path.substr(path.rfind('/') + 1).starts_with("MANIFEST-"); }
bool is_table(std::string_view path) { return path.ends_with(".sst"); }

std::uint32_t crc32c(std::string_view bytes) {
  std::uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) crc = crc_table[(crc ^ byte) & 0xFF] ^ (crc >> 8);
  return ~crc;
}

LogContent inspect_log(rocksdb::FileSystem& files, const std::string& path) {
  LogContent content;
  if (files.FileExists(path, {}, nullptr).IsNotFound()) return content;
  std::unique_ptr<rocksdb::FSSequentialFile> file;
  check(files.NewSequentialFile(path, {}, &file, nullptr), "open its log");

  std::string buffer(block_size, '\0');
  bool is_damaged = false;
  for (std::uint64_t start = 0;; start += block_size) {
    rocksdb::Slice block;
    check(file->Read(block_size, {}, &block, buffer.data(), nullptr), "read its log");
    for (std::size_t at = 0; at + header_size <= block.size();) {
      const std::size_t size = size_of_fragment(block.ToStringView().substr(at));
      const auto kind = static_cast<Fragment>(block[at + kind_offset]);
      is_damaged = is_damaged || size == 0;
      at += std::max<std::size_t>(size, 1);
      if (size == 0 || kind == Fragment::First || kind == Fragment::Middle) continue;
      ++(is_damaged ? content.later_records : content.intact_records);
      if (!is_damaged) content.intact_bytes = start + at;
    }
    if (block.size() < block_size) return content;
  }
}

}  // namespace sheaf::storage
