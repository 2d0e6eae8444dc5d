#include "txn/backup.h"

#include <filesystem>

#include "engine/fail.h"
#include "txn/key_space.h"

namespace sheaf::txn {
namespace {

constexpr std::int64_t batch_bytes = 1 << 20;
constexpr std::size_t cache_bytes = 1 << 20;  // The copy is only written.

void check_is_unused(const std::string& path) {
  std::error_code unreadable;  // The store names that cause when it is opened.
  for (const auto& entry : std::filesystem::directory_iterator(path, unreadable)) {
    if (entry.path().filename() == "lost+found") continue;
    fail(ErrorCode::InvalidPath, "{} is not empty, and a backup never overwrites: choose another directory", path);
  }
}

void write_durably(storage::Store& store, storage::Batch& batch) {
  store.write(batch);
  store.sync();
}

}  // namespace

Backup back_up(Engine& engine, const std::string& path, Interrupt& interrupt) {
  check_is_unused(path);
  storage::Store copy(path, cache_bytes);
  const std::string marker = make_key(KeySpace::UnfinishedBackup);
  storage::Batch opening;
  opening.put(marker, {});
  write_durably(copy, opening);

  const SnapshotPtr snapshot = engine.snapshots().latest();
  engine.sync().wait_for(snapshot->time);
  Backup backup{.time = snapshot->time};
  storage::Iterator source =
      engine.store().iterate(snapshot->stored, {.lower = "", .upper = "\xFF"}, storage::Direction::Forward);
  while (source.valid()) {
    interrupt.check();
    storage::Batch batch;
    for (const std::int64_t end = backup.bytes + batch_bytes; source.valid() && backup.bytes < end; source.advance()) {
      batch.put(source.key(), source.value());
      backup.bytes += std::ssize(source.key()) + std::ssize(source.value());
    }
    copy.write(batch);
  }

  storage::Batch closing;
  closing.erase(marker);
  write_durably(copy, closing);
  return backup;
}

}  // namespace sheaf::txn
