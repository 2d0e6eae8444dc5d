#include "tests/reliability/simulated_disk.h"

#include <rocksdb/file_system.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "tests/support/random_values.h"

// RocksDB rests for a second after each flush that fails, which here is no more than a waste of time.
extern "C" int usleep(useconds_t microseconds) {  // NOLINT(readability-inconsistent-declaration-parameter-name)
  std::this_thread::sleep_for(std::chrono::microseconds(std::min<useconds_t>(microseconds, 1000)));
  return 0;
}

namespace sheaf::test {
namespace {

using rocksdb::FileOptions;
using rocksdb::IOStatus;
using rocksdb::Slice;
using Options = const rocksdb::IOOptions&;
using Debug = rocksdb::IODebugContext*;
using Fault = SimulatedDisk::Fault;

constexpr std::size_t sector_size = 512;

struct Content {
  void write(std::size_t offset, std::string_view bytes) {
    if (cached.size() < offset + bytes.size()) cached.resize(offset + bytes.size());
    cached.replace(offset, bytes.size(), bytes);
    for (std::size_t at = offset / sector_size; at * sector_size < offset + bytes.size(); ++at) dirty.insert(at);
  }

  void write_back(std::size_t size, const std::function<bool()>& survives) {
    durable.resize(size);
    for (const std::size_t sector : std::exchange(dirty, {})) {
      const std::size_t at = sector * sector_size;
      if (at < size && survives()) cached.copy(&durable[at], std::min(sector_size, size - at), at);
    }
  }

  std::string cached;
  std::string durable;
  std::set<std::size_t> dirty;  // By sector.
  bool is_log = false;
  bool is_manifest = false;
};

using ContentPtr = std::shared_ptr<Content>;
using Listing = std::map<std::string, ContentPtr>;

// Every member is guarded by `mutex`.
struct Machine {
  enum class Kind { Write, Growth, NewTable, Sync, Removal };

  IOStatus admit(Kind kind) {
    if (power_left-- <= 0) return IOStatus::IOError("no power");
    if (fault_due-- > 0) return IOStatus::OK();
    const bool lacks_room = fault == Fault::Full ? kind == Kind::Growth || kind == Kind::NewTable
                                                 : fault == Fault::NoRoomForTables && kind == Kind::NewTable;
    if (lacks_room) return IOStatus::NoSpace("No space left on device");
    const bool fails = fault == (kind == Kind::Sync ? Fault::SyncsFail : Fault::WritesFail);
    return fails ? IOStatus::IOError("Input/output error") : IOStatus::OK();
  }

  std::mutex mutex;
  Listing files;
  std::vector<Listing> listings{1};  // The durable one, and one after each change since.
  std::int64_t power_left = INT64_MAX;
  Fault fault = Fault::None;
  std::int64_t fault_due = 0;
  bool syncs_logs = true;
  std::function<void()> before_table = [] {};
};

class OpenFile final : public rocksdb::FSSequentialFile,
                       public rocksdb::FSRandomAccessFile,
                       public rocksdb::FSWritableFile,
                       public rocksdb::FSRandomRWFile {
 public:
  OpenFile(Machine& machine, ContentPtr content) : machine_(machine), content_(std::move(content)) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, Options, Slice* result, char* scratch, Debug) const override {
    const std::lock_guard lock(machine_.mutex);
    *result = {scratch, content_->cached.copy(scratch, size, std::min<std::size_t>(offset, content_->cached.size()))};
    return IOStatus::OK();
  }

  IOStatus Read(std::size_t size, Options options, Slice* result, char* scratch, Debug debug) override {
    IOStatus status = Read(position_, size, options, result, scratch, debug);
    position_ += result->size();
    return status;
  }

  IOStatus Skip(std::uint64_t size) override {
    position_ += size;
    return IOStatus::OK();
  }

  // One that fails has written a half.
  IOStatus Write(std::uint64_t offset, const Slice& bytes, Options, Debug) override {
    const std::lock_guard lock(machine_.mutex);
    if (content_->is_manifest && machine_.fault == Fault::NoRoomInManifest) return IOStatus::NoSpace();
    const bool grows = offset + bytes.size() > content_->cached.size();
    IOStatus status = machine_.admit(grows ? Machine::Kind::Growth : Machine::Kind::Write);
    if (machine_.power_left >= -1)
      content_->write(offset, {bytes.data(), status.ok() ? bytes.size() : bytes.size() / 2});
    return status;
  }

  using FSWritableFile::Append;
  IOStatus Append(const Slice& bytes, Options options, Debug debug) override {
    return Write(std::exchange(position_, position_ + bytes.size()), bytes, options, debug);
  }

  IOStatus Sync(Options, Debug) override {
    const std::lock_guard lock(machine_.mutex);
    IOStatus status = machine_.admit(Machine::Kind::Sync);
    if (machine_.power_left >= 0 && (machine_.syncs_logs || !content_->is_log)) {
      content_->write_back(content_->cached.size(), [&] { return status.ok(); });
    }
    return status;
  }

  IOStatus Flush(Options, Debug) override { return IOStatus::OK(); }
  IOStatus Close(Options, Debug) override { return IOStatus::OK(); }
  std::uint64_t GetFileSize(Options, Debug) override { return position_; }

 private:
  Machine& machine_;
  const ContentPtr content_;
  std::uint64_t position_ = 0;
};

class OpenDirectory final : public rocksdb::FSDirectory {
 public:
  explicit OpenDirectory(Machine& machine) : machine_(machine) {}

  IOStatus Fsync(Options, Debug) override {
    const std::lock_guard lock(machine_.mutex);
    IOStatus status = machine_.admit(Machine::Kind::Sync);
    if (status.ok()) machine_.listings = {machine_.files};
    return status;
  }

  IOStatus Close(Options, Debug) override { return IOStatus::OK(); }

 private:
  Machine& machine_;
};

// The lock file and RocksDB's own messages go to the real directory.
class Files final : public rocksdb::FileSystemWrapper {
 public:
  Files() : FileSystemWrapper(FileSystem::Default()) {}

  const char* Name() const override { return "SimulatedDisk"; }

  IOStatus NewSequentialFile(const std::string& path, const FileOptions&,
                             std::unique_ptr<rocksdb::FSSequentialFile>* result, Debug) override {
    return open(path, result);
  }
  IOStatus NewRandomAccessFile(const std::string& path, const FileOptions&,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* result, Debug) override {
    return open(path, result);
  }
  IOStatus NewRandomRWFile(const std::string& path, const FileOptions&,
                           std::unique_ptr<rocksdb::FSRandomRWFile>* result, Debug) override {
    return open(path, result);
  }
  IOStatus NewWritableFile(const std::string& path, const FileOptions&,
                           std::unique_ptr<rocksdb::FSWritableFile>* result, Debug) override {
    const auto content = std::make_shared<Content>(
        Content{.is_log = path.ends_with(".log"), .is_manifest = path.find("/MANIFEST-") != std::string::npos});
    *result = std::make_unique<OpenFile>(machine, content);
    const auto kind = path.ends_with(".sst") ? Machine::Kind::NewTable : Machine::Kind::Growth;
    if (kind == Machine::Kind::NewTable) machine.before_table();
    IOStatus status = change(kind, [&](Listing& files) { files[path] = content; });
    // A real flush is slow to fail, which leaves time to act as if it had succeeded.
    if (!status.ok() && kind == Machine::Kind::NewTable) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return status;
  }
  IOStatus ReopenWritableFile(const std::string& path, const FileOptions&, std::unique_ptr<rocksdb::FSWritableFile>*,
                              Debug) override {
    return IOStatus::NotSupported(path);
  }
  IOStatus NewDirectory(const std::string&, Options, std::unique_ptr<rocksdb::FSDirectory>* result, Debug) override {
    *result = std::make_unique<OpenDirectory>(machine);
    return IOStatus::OK();
  }

  IOStatus FileExists(const std::string& path, Options, Debug) override {
    return find(path) ? IOStatus::OK() : IOStatus::NotFound(path);
  }
  IOStatus GetFileSize(const std::string& path, Options, std::uint64_t* size, Debug) override {
    const ContentPtr content = find(path);
    const std::lock_guard lock(machine.mutex);
    if (content) *size = content->cached.size();
    return content ? IOStatus::OK() : IOStatus::PathNotFound(path);
  }
  IOStatus GetChildren(const std::string&, Options, std::vector<std::string>* names, Debug) override {
    const std::lock_guard lock(machine.mutex);
    names->clear();
    for (const auto& [path, content] : machine.files) names->push_back(path.substr(path.rfind('/') + 1));
    return IOStatus::OK();
  }
  IOStatus GetChildrenFileAttributes(const std::string& path, Options options,
                                     std::vector<rocksdb::FileAttributes>* result, Debug debug) override {
    return FileSystem::GetChildrenFileAttributes(path, options, result, debug);  // NOLINT(bugprone-parent-virtual-call)
  }

  IOStatus DeleteFile(const std::string& path, Options, Debug) override {
    if (!find(path)) return IOStatus::PathNotFound(path);
    return change(Machine::Kind::Removal, [&](Listing& files) { files.erase(path); });
  }
  IOStatus RenameFile(const std::string& from, const std::string& to, Options, Debug) override {
    if (!find(from)) return IOStatus::PathNotFound(from);
    return change(Machine::Kind::Write, [&](Listing& files) { files[to] = files.extract(from).mapped(); });
  }

  Machine machine;

 private:
  ContentPtr find(const std::string& path) {
    const std::lock_guard lock(machine.mutex);
    const auto found = machine.files.find(path);
    return found != machine.files.end() ? found->second : nullptr;
  }

  template <class File>
  IOStatus open(const std::string& path, std::unique_ptr<File>* result) {
    const ContentPtr content = find(path);
    if (content) *result = std::make_unique<OpenFile>(machine, content);
    return content ? IOStatus::OK() : IOStatus::PathNotFound(path);
  }

  IOStatus change(Machine::Kind kind, const std::function<void(Listing&)>& edit) {
    const std::lock_guard lock(machine.mutex);
    IOStatus status = machine.admit(kind);
    if (!status.ok()) return status;
    edit(machine.files);
    machine.listings.push_back(machine.files);
    return status;
  }
};

}  // namespace

struct SimulatedDisk::State {
  Random random;
  std::shared_ptr<Files> files = std::make_shared<Files>();
  Machine& machine = files->machine;
};

SimulatedDisk::SimulatedDisk(std::uint64_t seed) : state_(std::make_unique<State>(Random(seed))) {}
SimulatedDisk::~SimulatedDisk() = default;

txn::EngineOptions SimulatedDisk::engine_options() const {
  return {.tuning = {.memtable_bytes = 64 * 1024, .files = state_->files}};
}

void SimulatedDisk::cut_power_after(std::int64_t operations) {
  const std::lock_guard lock(state_->machine.mutex);
  state_->machine.power_left = operations;
}

bool SimulatedDisk::has_power() const {
  const std::lock_guard lock(state_->machine.mutex);
  return state_->machine.power_left >= 0;
}

void SimulatedDisk::reboot() {
  Machine& machine = state_->machine;
  Random& random = state_->random;
  const std::lock_guard lock(machine.mutex);
  machine.files = machine.listings[random.below(machine.listings.size())];
  machine.listings = {machine.files};
  for (const auto& [path, content] : machine.files) {
    const std::size_t growth = content->cached.size() - content->durable.size();
    const std::size_t lost_in_eight = random.pick({0, 1, 4, 8});
    content->write_back(content->durable.size() + (random.one_in(2) ? growth : random.below(growth + 1)),
                        [&] { return random.below(8) >= lost_in_eight; });
    content->cached = content->durable;
  }
  machine.power_left = INT64_MAX;
  machine.fault = Fault::None;
}

void SimulatedDisk::set_fault(Fault fault, std::int64_t after_operations) {
  const std::lock_guard lock(state_->machine.mutex);
  state_->machine.fault = fault;
  state_->machine.fault_due = after_operations;
}

void SimulatedDisk::before_each_table(std::function<void()> hook) { state_->machine.before_table = std::move(hook); }

void SimulatedDisk::ignore_syncs_of_logs() {
  const std::lock_guard lock(state_->machine.mutex);
  state_->machine.syncs_logs = false;
}

}  // namespace sheaf::test
