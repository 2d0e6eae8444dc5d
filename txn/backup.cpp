#include "txn/backup.h"

#include <filesystem>

#include "engine/base/fail.h"
#include "engine/storage/erased_prefixes.h"
#include "txn/key_space.h"

namespace sheaf::txn {
namespace {

constexpr std::size_t batch_bytes = 256 << 10;
constexpr std::size_t cache_bytes = 1 << 20;  // The cache is small, because the copy is only written.

std::string unused(std::string path) {
  std::error_code unreadable;  // An error is ignored here: the store reports its cause when it is opened.
  for (const auto& entry : std::filesystem::directory_iterator(path, unreadable)) {
    if (entry.path().filename() == "lost+found") continue;
    fail(ErrorCode::InvalidPath, "{} is not empty, and a copy never overwrites: choose another directory", path);
  }
  return path;
}

}  // namespace

StoreCopy::StoreCopy(const std::string& path, storage::Format format) : store_(unused(path), cache_bytes) {
  batch_->put(make_key(KeySpace::UnfinishedBackup), {});
  write_batch();
  store_.sync();
  store_.raise_format(format);
}

void StoreCopy::add(std::string_view key, std::string_view value) {
  batch_->put(key, value);
  bytes_ += std::ssize(key) + std::ssize(value);
  if (const std::string_view group = group_of(key); group.size() == id_prefix_size) {
    Tally& tally = tallies_[load_big_endian<std::uint64_t>(&group[1])];
    tally = tally + Tally{.count = 1, .bytes = std::ssize(value)};
  }
  if (batch_->size() >= batch_bytes) write_batch();
}

void StoreCopy::add_all(const Snapshot& snapshot, Interrupt& interrupt) {
  storage::for_each_live_key(snapshot.stored, [&](std::string_view key, std::string_view value) {
    interrupt.poll();
    add(key, value);
  });
  interrupt.check();
}

Tally StoreCopy::tally_of(std::uint64_t id) const {
  const auto found = tallies_.find(id);
  return found != tallies_.end() ? found->second : Tally();
}

void StoreCopy::finish() {
  batch_->erase(make_key(KeySpace::UnfinishedBackup));
  write_batch();
  store_.sync();
}

void StoreCopy::write_batch() {
  store_.admit(*batch_);
  store_.write(*batch_);
  batch_.emplace();
}

}  // namespace sheaf::txn
