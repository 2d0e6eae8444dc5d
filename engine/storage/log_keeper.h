#pragma once

#include <rocksdb/file_system.h>

#include <optional>
#include "engine/base/mutex.h"
#include "engine/storage/health.h"
#include "engine/storage/watermark.h"

namespace sheaf::storage {

// The file system that RocksDB is given. It passes everything on, except what concerns the write-ahead logs and the
// manifest. Thread-safe. Appending to a log takes no lock.
//
// Invariants: (1) The logs on disk hold a prefix of the batches. So a log is synced before the next begins, and after a
// failure nothing is appended until a flush has made the broken logs needless. (2) Every log that the watermark names
// exists, and is on disk up to the length given.
//
// RocksDB is never told that a write-ahead log has failed. Health is told.
class LogKeeper final : public rocksdb::FileSystemWrapper {
 public:
  // Throws StoreDamaged, having changed nothing, if a log has lost something that was synced.
  LogKeeper(const std::shared_ptr<rocksdb::FileSystem>& files, std::string directory, Health& health);

  // RocksDB starts a write-ahead log at each opening, and removes it only after a flush. Call this before it opens.
  void remove_empty_logs();

  // Makes all that has been appended to the write-ahead logs durable, unless Health then says that the log is broken.
  void sync();
  std::int64_t write_ahead_bytes();  // In the logs of this run that still exist.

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
  SyncedLengths synced_lengths();
  rocksdb::IOStatus seal(Log& log);
  rocksdb::IOStatus try_record();

  const std::string directory_;
  Health& health_;
  Mutex watermark_mutex_;  // Held across I/O, and taken before mutex_. No log is deleted while it is held.
  std::optional<Watermark> watermark_ SHEAF_GUARDED_BY(watermark_mutex_);      // Nothing in a read-only store.
  Mutex mutex_;                                                                // A leaf.
  std::map<std::string, std::shared_ptr<Log>> logs_ SHEAF_GUARDED_BY(mutex_);  // By name.
  std::shared_ptr<Log> latest_ SHEAF_GUARDED_BY(mutex_);                       // Of the write-ahead logs.
  std::shared_ptr<Log> sealing_ SHEAF_GUARDED_BY(mutex_);                      // The one before, until it is synced.
};

}  // namespace sheaf::storage
