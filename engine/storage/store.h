#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/storage/batch.h"
#include "engine/storage/directory.h"
#include "engine/storage/iterator.h"
#include "engine/storage/tuning.h"

namespace sheaf {
class Interrupt;
class Wakefulness;
}  // namespace sheaf

// An ordered map of bytes on RocksDB. Every failure throws an Error. The Store outlives its snapshots and iterators.
namespace sheaf::storage {

class RocksInstance;

// Thread-safe, except that callers serialise write() and raise_format().
//
// When the disk fails, writes are refused with the cause until it works again, and reads go on. When it is full, only
// the writes that add data are refused. A damaged file gives StoreDamaged.
class Store {
 public:
  // A store in memory starts empty, and ignores `path`. One on disk throws
  // StoreDamaged, before it changes any file, if its logs lack something that is on record as synced.
  Store(const std::string& path, std::size_t block_cache_bytes, Medium medium = Medium::Disk,
        const Tuning& tuning = {});
  ~Store();

  const std::string& path() const { return path_; }
  Wakefulness& wakefulness();  // For every background task that serves this store.

  Format format() const { return directory_ ? directory_->format() : Format::Original; }
  void raise_format(Format format);  // As Directory's.

  Snapshot snapshot();
  bool is_latest(const Snapshot& snapshot) const;  // The store writes and reopens by itself too, changing no key.
  std::optional<std::string> get(const Snapshot& snapshot, std::string_view key) const;
  Iterator iterate(const Snapshot& snapshot, const KeyRange& range, Direction direction,
                   std::optional<std::string_view> start = {}) const;
  std::int64_t approximate_size(const Snapshot& snapshot, const KeyRange& range) const;  // On disk and in memory.

  // Comes before write(), and with no lock held. It throws OutOfDiskSpace unless the disk has room for the batch, for
  // which it may wait a few seconds.
  void admit(const Batch& batch);
  // After an Error the batch is not applied, now or after a restart. After bad_alloc that is in doubt if the store
  // is_abandoned(). Otherwise the operating system has it, unless is_log_broken(): it then survives the process, and
  // sync() makes it survive the machine.
  void write(Batch& batch);
  // If it throws, the batches that it would have covered stay applied, and are in doubt until a later one succeeds.
  void sync();

  bool is_log_broken() const;
  void check_writable() const;  // Throws what every write would be refused with.
  bool is_refusing() const;     // Whether the next write is likely to be refused.

  // For a commit that was written and cannot be completed. The store takes no more writes until it is opened again.
  void abandon() noexcept;
  bool is_abandoned() const;

  // For one thread to call several times a second. It records how far the logs are synced.
  void record_syncs() noexcept;

  // A sentence for each failure in the background since the last call.
  std::vector<std::string> take_reports();

  // Removes all the garbage in the ranges that no snapshot needs. Returns by how many bytes the files have shrunk.
  std::int64_t compact(std::vector<KeyRange> ranges, const Interrupt& interrupt);

  // Returns once no flush or compaction is running, and starts none until thaw_files(). The caller writes nothing
  // meanwhile, so the files can be copied.
  void freeze_files(const Interrupt& interrupt);
  void thaw_files();

  // Reads every table and log from the disk, past the cache.
  void verify_checksums(const Snapshot& snapshot) const;

 private:
  std::string path_;
  std::optional<Directory> directory_;  // On disk.
  std::unique_ptr<RocksInstance> database_;
  std::int64_t watermark_due_ms_ = 0;  // On the steady clock. Only record_syncs() uses it.
};

}  // namespace sheaf::storage
