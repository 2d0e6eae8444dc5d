#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/storage/directory.h"
#include "engine/storage/iterator.h"

namespace rocksdb {
class Env;
class WriteBatch;
}  // namespace rocksdb

// An ordered map of bytes on RocksDB. Every failure throws an Error. The Store outlives its snapshots and iterators.
namespace sheaf::storage {

enum class Medium { Disk, Memory };

// What tests change.
struct Tuning {
  std::size_t memtable_bytes = std::size_t{64} << 20;
  rocksdb::Env* environment = nullptr;  // Its files take the place of the system's. It outlives the store.
};

class Health;
class LogKeeper;

// Changes that are applied together or not at all.
class Batch {
 public:
  explicit Batch(std::size_t expected_bytes = 0);
  ~Batch();

  void put(std::string_view key, std::string_view value);
  void patch(std::string_view key, std::string_view patch);  // Made from the key's present value: see patch.h.
  void erase(std::string_view key);
  void erase_prefix(const std::string& prefix);  // It must be shorter than Store::locality_prefix_size.

 private:
  friend class Store;

  std::unique_ptr<rocksdb::WriteBatch> changes_;
};

// Thread-safe, except that callers serialise write().
//
// When the disk fails, writes are refused with the cause until maintain() finds it working again, and reads go on. A
// damaged file gives StoreDamaged.
class Store {
 public:
  // Keys that agree in this many leading bytes are expected to be written near each other.
  static constexpr std::size_t locality_prefix_size = 10;

  // A store in memory starts empty, and leaves `path` to its callers' temporary files. One on disk throws
  // StoreDamaged, before it changes any file, if its logs lack something that is on record as synced.
  Store(const std::string& path, std::size_t block_cache_bytes, Medium medium = Medium::Disk,
        const Tuning& tuning = {});
  ~Store();

  const std::string& path() const { return path_; }

  Snapshot snapshot();
  std::optional<std::string> get(const Snapshot& snapshot, std::string_view key) const;
  Iterator iterate(const Snapshot& snapshot, const KeyRange& range, Direction direction) const;
  std::uint64_t approximate_size(const KeyRange& range) const;  // In bytes, on disk and in memory.

  // If it throws, the batch is not applied, now or after a restart. Otherwise the operating system has it, unless
  // is_log_broken(): it then survives the process, and sync() makes it survive the machine.
  void write(Batch& batch);
  // If it throws, the batches that it would have covered stay applied, and are in doubt until a later one succeeds.
  void sync();

  bool is_log_broken() const;
  void check_writable() const;  // Throws what write() would be refused with.

  // For one thread to call several times a second. It records how far the logs are synced, and resumes writing.
  void maintain() noexcept;

  // Reads every table and log from the disk, past the cache.
  void verify_checksums() const;

 private:
  // Both throw if the disk still fails.
  void flush();
  void resume();

  std::string path_;
  std::optional<Directory> directory_;  // On disk.
  std::shared_ptr<Health> health_;
  std::shared_ptr<LogKeeper> logs_;  // On disk.
  std::unique_ptr<rocksdb::Env> environment_;
  std::unique_ptr<rocksdb::DB> db_;
  std::unique_ptr<Sweeper> sweeper_;
  std::int64_t upkeep_due_ms_ = 0;  // On the steady clock. Only maintain() uses it.
};

}  // namespace sheaf::storage
