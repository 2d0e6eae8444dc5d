#pragma once

#include <rocksdb/file_system.h>

#include <mutex>

#include "engine/storage/health.h"
#include "engine/storage/watermark.h"

namespace sheaf::storage {

// The file system that RocksDB is given. It passes everything on, except what concerns the write-ahead logs and the
// manifest. Thread-safe. Appending to a log and syncing it take no lock.
//
// Invariants: (1) The logs on disk hold a prefix of the batches. So a log is synced before the next begins, and after a
// failure nothing is appended until a flush has made the broken logs needless. (2) Every log that the watermark names
// exists, and is on disk up to the length given.
//
// RocksDB is never told that a write-ahead log has failed, because 7.8 cannot resume after that. Health is told.
class LogKeeper final : public rocksdb::FileSystemWrapper {
 public:
  // Throws StoreDamaged, having changed nothing, if a log has lost something that was synced.
  LogKeeper(const std::shared_ptr<rocksdb::FileSystem>& files, std::string directory, std::shared_ptr<Health> health);

  // Brings the watermark up to date.
  void record(bool syncs);
  void verify();  // Throws as the constructor does.

  const char* Name() const override { return "LogKeeper"; }
  rocksdb::IOStatus NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* result,
                                      rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* result,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  struct Log;
  class Writer;

  rocksdb::IOStatus create(const std::string& path, const rocksdb::FileOptions& options, Log& log);
  rocksdb::IOStatus seal(Log& log);
  rocksdb::IOStatus try_record();

  const std::string directory_;
  const std::shared_ptr<Health> health_;
  std::mutex mutex_;                                  // Guards the rest.
  std::map<std::string, std::shared_ptr<Log>> logs_;  // By name.
  std::weak_ptr<Log> latest_;                         // Of the write-ahead logs.
  Watermark watermark_;
};

}  // namespace sheaf::storage
