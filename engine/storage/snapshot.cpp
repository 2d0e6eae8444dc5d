#include "engine/storage/snapshot.h"

#include "engine/storage/rocks_instance.h"
#include "engine/storage/status.h"

namespace sheaf::storage {

void SnapshotState::recover_from_failed_read() const noexcept {
  if (database != nullptr) database->recover_from_failed_read();
}

std::optional<std::string> get(const SnapshotState& snapshot, std::string_view key) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot.moment;
  std::string value;
  const rocksdb::Status status = snapshot.read([&] { return snapshot.db->Get(options, key, &value); });
  if (status.IsNotFound()) return std::nullopt;
  check(status, "read");
  return value;
}

std::int64_t approximate_size(const SnapshotState& snapshot, const KeyRange& range) {
  rocksdb::DB& db = *snapshot.db;
  const rocksdb::Range keys(range.lower, range.upper);
  std::uint64_t size = 0;
  const rocksdb::SizeApproximationOptions options{.include_memtables = true};
  check(snapshot.read([&] { return db.GetApproximateSizes(options, db.DefaultColumnFamily(), &keys, 1, &size); }),
        "measure");
  return static_cast<std::int64_t>(size);
}

}  // namespace sheaf::storage
