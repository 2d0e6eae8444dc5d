#include "txn/backup.h"

#include <filesystem>

#include "engine/fail.h"
#include "txn/key_space.h"

namespace sheaf::txn {
namespace {

constexpr std::int64_t batch_bytes = 1 << 20;
constexpr std::size_t cache_bytes = 1 << 20;  // The copy is only written.

std::string unused(std::string path) {
  std::error_code unreadable;  // The store names that cause when it is opened.
  for (const auto& entry : std::filesystem::directory_iterator(path, unreadable)) {
    if (entry.path().filename() == "lost+found") continue;
    fail(ErrorCode::InvalidPath, "{} is not empty, and a copy never overwrites: choose another directory", path);
  }
  return path;
}

}  // namespace

Copy::Copy(const std::string& path) : store_(unused(path), cache_bytes) {
  batch_->put(make_key(KeySpace::UnfinishedBackup), {});
  write_batch();
  store_.sync();
}

void Copy::add(std::string_view key, std::string_view value) {
  batch_->put(key, value);
  bytes_ += std::ssize(key) + std::ssize(value);
  if (bytes_ >= written_bytes_ + batch_bytes) write_batch();
}

void Copy::finish() {
  batch_->erase(make_key(KeySpace::UnfinishedBackup));
  write_batch();
  store_.sync();
}

void Copy::write_batch() {
  store_.write(*batch_);
  batch_.emplace();
  written_bytes_ = bytes_;
}

Backup back_up(Engine& engine, const std::string& path, Interrupt& interrupt) {
  Copy copy(path);
  const SnapshotPtr snapshot = engine.snapshots().latest();
  engine.sync().wait_for(snapshot->time);
  storage::Iterator source = engine.store().iterate(snapshot->stored, {.upper = "\xFF"}, storage::Direction::Forward);
  for (; source.valid(); source.advance()) {
    interrupt.poll();
    copy.add(source.key(), source.value());
  }
  interrupt.check();
  copy.finish();
  return {.time = snapshot->time, .bytes = copy.bytes()};
}

}  // namespace sheaf::txn
