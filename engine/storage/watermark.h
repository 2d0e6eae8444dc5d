#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

namespace rocksdb {
class FileSystem;
class FSRandomRWFile;
}  // namespace rocksdb

namespace sheaf::storage {

// For each log, by its name in the directory, a length up to which it is known to be on disk.
using SyncedLengths = std::map<std::string, std::uint64_t>;

// The file SYNCED. RocksDB takes damage to a log for the torn end that a power cut leaves, and drops all that follows.
// Only a record that is kept outside the log can tell the two apart. Not thread-safe.
//
// The file has two slots. One that has been synced is left alone until the other has, so a power cut spares one.
class Watermark {
 public:
  // Empty if there is no such file. Throws StoreDamaged if neither slot is intact.
  static SyncedLengths read(rocksdb::FileSystem& files, const std::string& directory);

  // Makes the file if it is missing, at its full size, so that a full disk does not stop a later write.
  Watermark(rocksdb::FileSystem& files, const std::string& directory);
  ~Watermark();

  // Both do nothing if nothing has changed. An old record is safe for as long as the logs in it exist.
  void write(const SyncedLengths& lengths);
  void sync();

 private:
  std::unique_ptr<rocksdb::FSRandomRWFile> file_;
  SyncedLengths written_;
  std::uint64_t generation_ = 0;  // Of the slot that was synced last. Its parity gives the slot.
  bool is_synced_ = true;
  bool needs_rewrite_ = false;  // After a failure, nobody knows what the other slot holds.
};

}  // namespace sheaf::storage
