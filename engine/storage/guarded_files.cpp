#include "engine/storage/guarded_files.h"

#include <fcntl.h>
#include <thread>

#include "engine/storage/directory.h"
#include "engine/storage/health.h"
#include "engine/storage/log_format.h"
#include "engine/storage/space.h"
#include "engine/storage/workers.h"

namespace sheaf::storage {
namespace {

using rocksdb::FileOptions;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Role = Workers::Role;

// A file that is retried keeps its unsynced bytes in memory, and is synced whenever there are this many.
constexpr std::size_t max_unsynced_bytes = std::size_t{2} << 20;

// CURRENT, which names the manifest, is written as a draft and then renamed. So is OPTIONS, which nothing needs.
bool is_of_manifest(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return is_manifest(name) || name == "CURRENT" || (name.ends_with(".dbtmp") && !name.starts_with("OPTIONS"));
}

// Whether a failure with this file would stop RocksDB.
bool is_retried(std::string_view path) {
  return is_table(path) ? Workers::role_of_this_thread() == Role::Flush : is_of_manifest(path);
}

class Counted {
 public:
  explicit Counted(std::atomic<int>& count) : count_(count) { ++count_; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  std::atomic<int>& count_;
};

}  // namespace

GuardedFiles::GuardedFiles(const std::shared_ptr<rocksdb::FileSystem>& disk, const std::string& directory,
                           Health& health, Space& space)
    : FileSystemWrapper(disk),
      marker_(directory + '/' + std::string(Directory::marker_name), O_RDONLY),
      health_(health),
      space_(space) {}

template <class Change>
IOStatus GuardedFiles::change(std::size_t bytes, const Change& attempt) {
  const Counted under_way(changes_under_way_);
  if (is_disconnected_) return IOStatus::IOError("the store is closed");
  for (;;) {
    IOStatus status = attempt();
    if (!status.IsNoSpace() || !space_.lend(static_cast<std::int64_t>(bytes))) return status;
    bytes = 2 * bytes + 4096;
  }
}

IOStatus GuardedFiles::change_or_retry(bool retries, const Attempt& attempt) {
  const auto once = [&] { return change(0, attempt); };
  return retries ? health_.retry(once) : once();
}

IOStatus GuardedFiles::change_by_path(bool retries, const Attempt& attempt) {
  return change_or_retry(retries, [&] {
    return marker_.is_still_at_its_path() ? attempt() : IOStatus::IOError("the data directory was removed or moved");
  });
}

void GuardedFiles::disconnect() {
  is_disconnected_ = true;
  while (changes_under_way_ > 0) std::this_thread::yield();
}

// One that is retried is written front to back, by one thread at a time.
class GuardedFiles::OpenFile final : public rocksdb::FSRandomRWFileOwnerWrapper {
 public:
  OpenFile(GuardedFiles& files, std::unique_ptr<FSRandomRWFile> file, bool is_retried)
      : FSRandomRWFileOwnerWrapper(std::move(file)), files_(files), is_retried_(is_retried) {}

  IOStatus Write(std::uint64_t offset, const Slice& bytes, const IOOptions& options, IODebugContext* debug) override {
    if (!is_retried_) return write_once(offset, bytes);
    if (unsynced_.empty()) unsynced_offset_ = offset;
    unsynced_.append(bytes.data(), bytes.size());
    const IOStatus status = files_.health_.retry([&] { return write_once(offset, bytes); });
    return status.ok() && unsynced_.size() >= max_unsynced_bytes ? Sync(options, debug) : status;
  }

  // A failed sync may drop what it could not write, so the success of a later one proves nothing by itself.
  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    if (!is_retried_) return target()->Sync(options, debug);
    IOStatus status = files_.change_or_retry(true, [&] {
      const IOStatus rewritten = has_failed_ ? write_once(unsynced_offset_, unsynced_) : IOStatus::OK();
      return rewritten.ok() ? sync_once(options, debug) : rewritten;
    });
    if (status.ok()) unsynced_.clear();
    return status;
  }

 private:
  IOStatus write_once(std::uint64_t offset, const Slice& bytes) {
    return files_.change(bytes.size(), [&] { return target()->Write(offset, bytes, {}, nullptr); });
  }

  IOStatus sync_once(const IOOptions& options, IODebugContext* debug) {
    IOStatus status = target()->Sync(options, debug);
    has_failed_ = !status.ok();
    return status;
  }

  GuardedFiles& files_;
  const bool is_retried_;
  bool has_failed_ = false;
  std::uint64_t unsynced_offset_ = 0;
  std::string unsynced_;
};

// It writes at offsets, so that an append which failed halfway can be repeated.
class GuardedFiles::AppendedFile final : public rocksdb::FSWritableFile {
 public:
  // `compaction_space` is null unless a compaction writes the file.
  AppendedFile(std::unique_ptr<rocksdb::FSRandomRWFile> file, Space* compaction_space)
      : file_(std::move(file)), compaction_space_(compaction_space) {}

  using FSWritableFile::Append;
  IOStatus Append(const Slice& bytes, const IOOptions& options, IODebugContext* debug) override {
    if (compaction_space_ != nullptr && !compaction_space_->lets_compaction_write(std::ssize(bytes))) {
      return IOStatus::NoSpace("the disk has no room for the output of a compaction");
    }
    return file_->Write(std::exchange(size_, size_ + bytes.size()), bytes, options, debug);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override { return file_->Sync(options, debug); }
  IOStatus Flush(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
  std::uint64_t GetFileSize(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return size_; }

  // Whatever matters has been synced by now.
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    file_.reset();
    return IOStatus::OK();
  }

 private:
  std::unique_ptr<rocksdb::FSRandomRWFile> file_;
  Space* const compaction_space_;
  std::uint64_t size_ = 0;
};

// A flush reads its new table back. Later readers share the open file, and are told of a failure at once.
class GuardedFiles::FlushedTable final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  FlushedTable(std::unique_ptr<FSRandomAccessFile> file, Health& health)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), health_(health) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, const IOOptions& options, Slice* result, char* scratch,
                IODebugContext* debug) const override {
    const auto once = [&] { return target()->Read(offset, size, options, result, scratch, debug); };
    return Workers::role_of_this_thread() == Role::Flush ? health_.retry(once) : once();
  }

 private:
  Health& health_;
};

class GuardedFiles::OpenDirectory final : public rocksdb::FSDirectoryWrapper {
 public:
  OpenDirectory(GuardedFiles& files, std::unique_ptr<FSDirectory> directory)
      : FSDirectoryWrapper(std::move(directory)), files_(files) {}

  // RocksDB calls only this one. The LogKeeper calls Fsync(), and deals with a failure itself.
  IOStatus FsyncWithDirOptions(const IOOptions& options, IODebugContext* debug,
                               const rocksdb::DirFsyncOptions& reason) override {
    const bool retries = Workers::role_of_this_thread() != Role::None || is_of_manifest(reason.renamed_new_name);
    return files_.change_or_retry(retries, [&] { return Fsync(options, debug); });
  }

 private:
  GuardedFiles& files_;
};

IOStatus GuardedFiles::NewWritableFile(const std::string& path, const FileOptions& options,
                                       std::unique_ptr<rocksdb::FSWritableFile>* result, IODebugContext* debug) {
  std::unique_ptr<rocksdb::FSRandomRWFile> file;
  IOStatus status = change_by_path(is_retried(path), [&] { return rocksdb::WriteStringToFile(target(), {}, path); });
  if (status.ok()) status = NewRandomRWFile(path, options, &file, debug);
  const bool is_compacting = is_table(path) && Workers::role_of_this_thread() == Role::Compaction;
  if (status.ok()) *result = std::make_unique<AppendedFile>(std::move(file), is_compacting ? &space_ : nullptr);
  return status;
}

IOStatus GuardedFiles::NewRandomRWFile(const std::string& path, const FileOptions& options,
                                       std::unique_ptr<rocksdb::FSRandomRWFile>* result, IODebugContext* debug) {
  const bool retries = is_retried(path);
  IOStatus status = change_by_path(retries, [&] { return target()->NewRandomRWFile(path, options, result, debug); });
  if (status.ok()) *result = std::make_unique<OpenFile>(*this, std::move(*result), retries);
  return status;
}

IOStatus GuardedFiles::NewRandomAccessFile(const std::string& path, const FileOptions& options,
                                           std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                                           IODebugContext* debug) {
  const auto once = [&] { return target()->NewRandomAccessFile(path, options, result, debug); };
  if (Workers::role_of_this_thread() != Role::Flush) return once();
  IOStatus status = health_.retry(once);
  if (status.ok()) *result = std::make_unique<FlushedTable>(std::move(*result), health_);
  return status;
}

IOStatus GuardedFiles::NewDirectory(const std::string& path, const IOOptions& options,
                                    std::unique_ptr<rocksdb::FSDirectory>* result, IODebugContext* debug) {
  IOStatus status = target()->NewDirectory(path, options, result, debug);
  if (status.ok()) *result = std::make_unique<OpenDirectory>(*this, std::move(*result));
  return status;
}

IOStatus GuardedFiles::RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                                  IODebugContext* debug) {
  return change_by_path(is_of_manifest(to), [&] { return target()->RenameFile(from, to, options, debug); });
}

IOStatus GuardedFiles::DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) {
  return change_by_path(false, [&] { return target()->DeleteFile(path, options, debug); });
}

IOStatus GuardedFiles::LockFile(const std::string& /*path*/, const IOOptions& /*options*/, rocksdb::FileLock** lock,
                                IODebugContext* /*debug*/) {
  *lock = new rocksdb::FileLock();
  return IOStatus::OK();
}

IOStatus GuardedFiles::UnlockFile(rocksdb::FileLock* lock, const IOOptions& /*options*/, IODebugContext* /*debug*/) {
  delete lock;
  return IOStatus::OK();
}

}  // namespace sheaf::storage
