#pragma once

#include <rocksdb/file_system.h>

#include <atomic>
#include <functional>

#include "engine/base/file.h"

namespace sheaf::storage {

class Health;
class Space;

// The file system between the LogKeeper and the disk. Thread-safe.
//
// A change that finds the disk full borrows from the reserve. If it still fails, and belongs to a flush or to the
// manifest, it is tried again until it succeeds: see Health.
//
// No file is created, renamed or deleted while the directory's path leads elsewhere. Somebody may have removed the
// directory and made a new store in its place, whose files have the same names.
class GuardedFiles final : public rocksdb::FileSystemWrapper {
 public:
  // `health` and `space` outlive this object.
  GuardedFiles(const std::shared_ptr<rocksdb::FileSystem>& disk, const std::string& directory, Health& health,
               Space& space);

  // Waits for the changes under way, and fails all later ones. The threads of an abandoned RocksDB may run on after
  // the store has closed, and the directory may have another owner by then.
  void disconnect();

  const char* Name() const override { return "GuardedFiles"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* result,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomRWFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSRandomRWFile>* result,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                                        rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewDirectory(const std::string& path, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* result,
                                 rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

  // The Directory holds the lock. RocksDB would remember its own in a static, which a child of fork() inherits.
  rocksdb::IOStatus LockFile(const std::string& path, const rocksdb::IOOptions& options, rocksdb::FileLock** lock,
                             rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus UnlockFile(rocksdb::FileLock* lock, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  using Attempt = std::function<rocksdb::IOStatus()>;

  class OpenFile;
  class AppendedFile;
  class FlushedTable;
  class OpenDirectory;

  // Both run `attempt`, which must be safe to repeat, and needs about `bytes` of the disk.
  template <class Change>
  rocksdb::IOStatus change(std::size_t bytes, const Change& attempt);
  rocksdb::IOStatus change_or_retry(bool retries, const Attempt& attempt);
  rocksdb::IOStatus change_by_path(bool retries, const Attempt& attempt);

  const File marker_;
  Health& health_;
  Space& space_;
  std::atomic<int> changes_under_way_ = 0;
  std::atomic<bool> is_disconnected_ = false;
};

}  // namespace sheaf::storage
