#include "engine/storage/watermark.h"

#include <rocksdb/file_system.h>

#include <optional>

#include "engine/base/bytes.h"
#include "engine/base/fail.h"
#include "engine/storage/log_format.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

constexpr std::size_t slot_size = 4096;
constexpr std::size_t checksum_size = sizeof(std::uint32_t);
constexpr std::size_t name_size = 32;
constexpr std::size_t entry_size = name_size + sizeof(std::uint64_t);

struct Slot {
  std::uint64_t generation = 0;
  SyncedLengths lengths;
};

std::string path_in(const std::string& directory) { return directory + "/SYNCED"; }

// A few logs exist at a time. If there were ever too many for a slot, the rest would merely go unchecked.
std::string encode(const Slot& slot) {
  std::string bytes(checksum_size, '\0');
  append_little_endian(bytes, slot.generation);
  for (const auto& [name, length] : slot.lengths) {
    if (bytes.size() + entry_size > slot_size) break;
    bytes.append(name).append(name_size - name.size(), '\0');
    append_little_endian(bytes, length);
  }
  bytes.resize(slot_size);
  store(bytes.data(), crc32c(std::string_view(bytes).substr(checksum_size)));
  return bytes;
}

std::optional<Slot> decode(std::string_view bytes) {
  if (bytes.size() != slot_size || load<std::uint32_t>(bytes.data()) != crc32c(bytes.substr(checksum_size))) return {};
  Slot slot{.generation = load<std::uint64_t>(&bytes[checksum_size])};
  bytes.remove_prefix(checksum_size + sizeof slot.generation);
  for (; bytes.size() >= entry_size && bytes.front() != '\0'; bytes.remove_prefix(entry_size)) {
    const std::string_view name = bytes.substr(0, name_size);
    slot.lengths.emplace(name.substr(0, name.find('\0')), load<std::uint64_t>(&bytes[name_size]));
  }
  return slot;
}

std::optional<Slot> read_latest(rocksdb::FileSystem& files, const std::string& path) {
  if (files.FileExists(path, {}, nullptr).IsNotFound()) return {};
  std::string bytes;
  check(rocksdb::ReadFileToString(&files, path, &bytes), "read how far its log is synced");
  std::optional<Slot> latest;
  for (std::size_t at = 0; at < bytes.size(); at += slot_size) {
    std::optional<Slot> slot = decode(std::string_view(bytes).substr(at, slot_size));
    if (slot && (!latest || slot->generation > latest->generation)) latest = std::move(slot);
  }
  if (!latest) fail(ErrorCode::StoreDamaged, "{} is damaged", path);
  return latest;
}

}  // namespace

SyncedLengths Watermark::read(rocksdb::FileSystem& files, const std::string& directory) {
  return read_latest(files, path_in(directory)).value_or(Slot()).lengths;
}

Watermark::Watermark(rocksdb::FileSystem& files, const std::string& directory) {
  constexpr std::string_view action = "record how far its log is synced";
  const std::string path = path_in(directory);
  if (const std::optional<Slot> latest = read_latest(files, path)) {
    generation_ = latest->generation;
    written_ = latest->lengths;
  } else {
    const std::string draft = path + ".new";
    check(rocksdb::WriteStringToFile(&files, encode({}) + encode({}), draft, true), action);
    check(files.RenameFile(draft, path, {}, nullptr), action);
  }
  check(files.NewRandomRWFile(path, {}, &file_, nullptr), action);
  // The process that wrote the latest slot may have died before it synced it.
  check(file_->Sync({}, nullptr), action);
}

Watermark::~Watermark() = default;

void Watermark::write(const SyncedLengths& lengths) {
  if (lengths == written_ && !needs_rewrite_) return;
  needs_rewrite_ = true;
  is_synced_ = false;
  const Slot slot{.generation = generation_ + 1, .lengths = lengths};
  check(file_->Write(slot.generation % 2 * slot_size, encode(slot), {}, nullptr), "record how far its log is synced");
  written_ = lengths;
  needs_rewrite_ = false;
}

void Watermark::sync() {
  if (is_synced_) return;
  write(written_);
  needs_rewrite_ = true;
  check(file_->Sync({}, nullptr), "record how far its log is synced");
  needs_rewrite_ = false;
  is_synced_ = true;
  ++generation_;
}

}  // namespace sheaf::storage
