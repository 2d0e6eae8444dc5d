#include "engine/storage/log_keeper.h"

#include <filesystem>

#include "engine/base/assert.h"
#include "engine/base/fail.h"
#include "engine/storage/log_format.h"
#include "engine/storage/status.h"

namespace sheaf::storage {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

constexpr std::size_t first_stretch_size = 16 * 1024;
constexpr std::size_t stretch_size = 256 * 1024;
constexpr int frequent_syncs = 16;

// RocksDB would skip a stretch of zeros in silence, and go on with what a power cut has spared beyond it.
class IntactPart final : public rocksdb::FSSequentialFileOwnerWrapper {
 public:
  IntactPart(std::unique_ptr<rocksdb::FSSequentialFile> file, std::uint64_t size)
      : FSSequentialFileOwnerWrapper(std::move(file)), unread_(size) {}

  IOStatus Read(std::size_t size, const IOOptions& options, rocksdb::Slice* result, char* scratch,
                IODebugContext* debug) override {
    IOStatus status = target()->Read(std::min<std::uint64_t>(size, unread_), options, result, scratch, debug);
    unread_ -= result->size();
    return status;
  }

 private:
  std::uint64_t unread_;
};

std::string name_in(const std::string& path) { return path.substr(path.rfind('/') + 1); }

void require_intact(rocksdb::FileSystem& files, const std::string& path, std::uint64_t synced) {
  const std::uint64_t intact = inspect_log(files, path).intact_bytes;
  if (intact >= synced) return;
  fail(ErrorCode::StoreDamaged, "{} is damaged or missing: {} bytes of it were synced, and only {} are intact", path,
       synced, intact);
}

}  // namespace

// One thread at a time appends, while any may sync. The file is closed once nobody can do either.
struct LogKeeper::Log {
  IOStatus append(const rocksdb::Slice& bytes) {
    if (!file) return IOStatus::IOError("its log could not be created");
    IOStatus status = file->Write(written, bytes, {}, nullptr);
    if (!status.ok()) return status;
    written += bytes.size();
    if (written > stretch_end) begin_stretch();
    return status;
  }

  // A sync that changes no file size is up to twice as fast. So while syncs are frequent, the log is written over
  // zeros. If there is no room for those, the writes themselves will find out.
  void begin_stretch() {
    static const auto& zeros = *new std::string(stretch_size, '\0');  // A static store writes as it closes.
    if (syncs_in_stretch.exchange(0) >= frequent_syncs) file->Write(written, zeros, {}, nullptr).PermitUncheckedError();
    stretch_end = written + stretch_size;
  }

  // A failed sync may drop what it could not write, so the success of a later one proves nothing.
  IOStatus sync() {
    const std::uint64_t covered = written;
    const Lock lock(sync_mutex);
    if (covered <= synced || !failure.ok()) return failure;
    ++syncs_in_stretch;
    failure = file->Sync({}, nullptr);
    if (failure.ok()) synced = covered;
    return failure;
  }

  std::unique_ptr<rocksdb::FSRandomRWFile> file;  // Null if it is from an earlier run, or could not be created.
  std::atomic<std::uint64_t> written = 0;
  std::atomic<std::uint64_t> synced = 0;
  Mutex sync_mutex;  // Of two syncs at once, only one would hear of a failure.
  IOStatus failure SHEAF_GUARDED_BY(sync_mutex);
  std::atomic<int> syncs_in_stretch = 0;
  std::uint64_t stretch_end = first_stretch_size;
};

class LogKeeper::Writer final : public rocksdb::FSWritableFile {
 public:
  // Without `health`, RocksDB is told of failures.
  Writer(std::shared_ptr<Log> log, Health* health) : log_(std::move(log)), health_(health) {}

  using FSWritableFile::Append;
  IOStatus Append(const rocksdb::Slice& bytes, const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    if (!is_broken()) return absorb(log_->append(bytes));
    health_->note_unlogged_write();
    return IOStatus::OK();
  }

  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return is_broken() ? IOStatus::OK() : absorb(log_->sync());
  }

  IOStatus Flush(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }
  bool IsSyncThreadSafe() const override { return true; }
  std::uint64_t GetFileSize(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return log_->written; }

 private:
  bool is_broken() const { return health_ != nullptr && health_->is_log_broken(); }

  IOStatus absorb(IOStatus status) {
    if (status.ok() || health_ == nullptr) return status;
    health_->break_log(status);
    return IOStatus::OK();
  }

  const std::shared_ptr<Log> log_;
  Health* const health_;
};

LogKeeper::LogKeeper(const std::shared_ptr<rocksdb::FileSystem>& files, std::string directory, Health& health)
    : FileSystemWrapper(files), directory_(std::move(directory)), health_(health) {
  for (const auto& [name, synced] : Watermark::read(*files, directory_)) {
    require_intact(*files, directory_ + '/' + name, synced);
    (logs_[name] = std::make_shared<Log>())->synced = synced;
  }
  if (!health_.is_stopped()) watermark_.emplace(*files, directory_);
}

void LogKeeper::remove_empty_logs() {
  std::vector<rocksdb::FileAttributes> files;
  check(target()->GetChildrenFileAttributes(directory_, {}, &files, nullptr), "list its files");
  for (const rocksdb::FileAttributes& file : files) {
    if (!is_write_ahead_log(file.name) || file.size_bytes > 0) continue;
    DeleteFile(directory_ + '/' + file.name, {}, nullptr).PermitUncheckedError();  // It does no harm if it stays.
  }
}

void LogKeeper::sync() {
  Lock lock(mutex_);
  const std::shared_ptr<Log> unsynced[] = {sealing_, latest_};
  lock.unlock();
  for (const std::shared_ptr<Log>& log : unsynced) {
    if (!log || health_.is_log_broken()) continue;
    if (const IOStatus status = log->sync(); !status.ok()) health_.break_log(status);
  }
}

std::int64_t LogKeeper::write_ahead_bytes() {
  const Lock lock(mutex_);
  std::uint64_t bytes = 0;
  for (const auto& [name, log] : logs_) bytes += is_write_ahead_log(name) ? log->written.load() : 0;
  return static_cast<std::int64_t>(bytes);
}

SyncedLengths LogKeeper::synced_lengths() {
  const Lock lock(mutex_);
  SyncedLengths lengths;
  for (const auto& [name, log] : logs_) {
    if (const std::uint64_t synced = log->synced; synced > 0) lengths[name] = synced;
  }
  return lengths;
}

void LogKeeper::record(bool syncs) {
  const Lock lock(watermark_mutex_);
  if (!watermark_) return;
  watermark_->write(synced_lengths());
  if (syncs) watermark_->sync();
}

void LogKeeper::verify() {
  const Lock lock(watermark_mutex_);
  for (const auto& [name, synced] : synced_lengths()) require_intact(*target(), directory_ + '/' + name, synced);
}

// The name is made durable at once: the watermark, or a later log, may come to rely on it.
IOStatus LogKeeper::create(const std::string& path, const rocksdb::FileOptions& options, Log& log) {
  std::unique_ptr<rocksdb::FSDirectory> directory;
  IOStatus status = rocksdb::WriteStringToFile(target(), {}, path);
  if (status.ok()) status = target()->NewRandomRWFile(path, options, &log.file, nullptr);
  if (status.ok()) status = target()->NewDirectory(directory_, {}, &directory, nullptr);
  return status.ok() ? directory->Fsync({}, nullptr) : status;
}

// Once a later log has records, damage to this one must not pass for a torn end.
IOStatus LogKeeper::seal(Log& log) {
  const IOStatus status = log.sync();
  return status.ok() ? try_record() : status;
}

IOStatus LogKeeper::try_record() try {
  record(true);
  return IOStatus::OK();
} catch (const Error& error) {
  return error.code() == ErrorCode::OutOfDiskSpace ? IOStatus::NoSpace(error.what()) : IOStatus::IOError(error.what());
}

IOStatus LogKeeper::NewSequentialFile(const std::string& path, const rocksdb::FileOptions& options,
                                      std::unique_ptr<rocksdb::FSSequentialFile>* result, IODebugContext* debug) try {
  IOStatus status = target()->NewSequentialFile(path, options, result, debug);
  if (status.ok() && (is_write_ahead_log(path) || is_manifest(path))) {
    *result = std::make_unique<IntactPart>(std::move(*result), inspect_log(*target(), path).intact_bytes);
  }
  return status;
} catch (const Error& error) {
  return IOStatus::IOError(error.what());
}

IOStatus LogKeeper::NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* result, IODebugContext* debug) {
  const bool is_write_ahead = is_write_ahead_log(path);
  if (!is_write_ahead && !is_manifest(path)) return target()->NewWritableFile(path, options, result, debug);

  const auto log = std::make_shared<Log>();
  const auto create_log = [&] { return create(path, options, *log); };
  IOStatus status = is_write_ahead ? create_log() : health_.retry(create_log);
  if (!status.ok() && !is_write_ahead) return status;

  Lock lock(mutex_);
  logs_[name_in(path)] = log;
  if (is_write_ahead) {
    SHEAF_ASSERT(sealing_ == nullptr);  // RocksDB begins one log at a time.
    const std::shared_ptr<Log> previous = sealing_ = std::exchange(latest_, log);
    lock.unlock();
    if (status.ok() && previous && !health_.is_log_broken()) status = seal(*previous);
    if (!status.ok()) health_.break_log(status);
    lock.lock();
    sealing_.reset();
  }
  *result = std::make_unique<Writer>(log, is_write_ahead ? &health_ : nullptr);
  return IOStatus::OK();
}

// If this fails, RocksDB comes upon the file again later.
IOStatus LogKeeper::DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) {
  if (is_write_ahead_log(path) || is_manifest(path)) {
    Lock lock(mutex_);
    logs_.erase(name_in(path));
    lock.unlock();
    if (IOStatus status = try_record(); !status.ok()) return status;
  }
  return target()->DeleteFile(path, options, debug);
}

}  // namespace sheaf::storage
