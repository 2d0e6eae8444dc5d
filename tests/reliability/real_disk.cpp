#include "tests/reliability/real_disk.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <rocksdb/file_system.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <thread>

#include "engine/storage/workers.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;
using rocksdb::IOStatus;

bool enter_mount_namespace() {
  const uid_t user = getuid();
  const gid_t group = getgid();
  if (unshare(CLONE_NEWNS) != 0) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user << ' ' << user << " 1";
    std::ofstream("/proc/self/gid_map") << group << ' ' << group << " 1";
  }
  return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

// Before main(), since a process with threads cannot enter a user namespace.
const bool has_mount_namespace = enter_mount_namespace();

class WatchedTable final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  WatchedTable(std::unique_ptr<FSRandomAccessFile> file, std::string path, WatchedFiles::State& state)
      : FSRandomAccessFileOwnerWrapper(std::move(file)), path_(std::move(path)), state_(state) {}

  IOStatus Read(std::uint64_t offset, std::size_t size, const rocksdb::IOOptions& options, rocksdb::Slice* result,
                char* scratch, rocksdb::IODebugContext* debug) const override {
    if (state_.fails_read && state_.fails_read(path_, offset, size)) return IOStatus::IOError("Input/output error");
    if (std::this_thread::get_id() == state_.watcher) state_.bytes_read += static_cast<std::int64_t>(size);
    return target()->Read(offset, size, options, result, scratch, debug);
  }

 private:
  std::string path_;
  WatchedFiles::State& state_;
};

class Watcher final : public rocksdb::FileSystemWrapper {
 public:
  explicit Watcher(std::shared_ptr<WatchedFiles::State> state)
      : FileSystemWrapper(FileSystem::Default()), state_(std::move(state)) {}

  const char* Name() const override { return "Watcher"; }

  IOStatus NewRandomAccessFile(const std::string& path, const rocksdb::FileOptions& options,
                               std::unique_ptr<rocksdb::FSRandomAccessFile>* result,
                               rocksdb::IODebugContext* debug) override {
    IOStatus status = target()->NewRandomAccessFile(path, options, result, debug);
    if (status.ok()) *result = std::make_unique<WatchedTable>(std::move(*result), path, *state_);
    return status;
  }

  IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* result, rocksdb::IODebugContext* debug) override {
    const bool is_compacting = storage::Workers::role_of_this_thread() == storage::Workers::Role::Compaction;
    if (!is_compacting || !state_->fails_compactions || !path.ends_with(".sst")) {
      return target()->NewWritableFile(path, options, result, debug);
    }
    return IOStatus::IOError("Input/output error");
  }

 private:
  std::shared_ptr<WatchedFiles::State> state_;
};

}  // namespace

void flip_bit(const fs::path& file, std::uintmax_t offset, int bit) {
  std::fstream bytes(file, std::ios::in | std::ios::out | std::ios::binary);
  const auto flipped = static_cast<char>(bytes.seekg(static_cast<std::streamoff>(offset)).get() ^ (1 << bit));
  bytes.seekp(static_cast<std::streamoff>(offset)).put(flipped);
}

std::vector<fs::path> files_ending(const std::string& directory, std::string_view ending) {
  std::vector<fs::path> found;
  for (const fs::directory_entry& file : fs::directory_iterator(directory)) {
    if (file.path().native().ends_with(ending)) found.push_back(file);
  }
  std::ranges::sort(found);
  return found;
}

void insert_noise(TemporaryDatabase& store, int first, int count, int size, std::string_view collection) {
  // No block of a table is large enough for a stretch of this to repeat in it.
  static const std::string noise = [] {
    std::string bytes(20 * mib, '\0');
    std::mt19937_64 random(1);
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) sheaf::store(&bytes[at], random());
    return bytes;
  }();
  const int batch_size = std::clamp(100'000 / size, 1, 500);
  for (int id = first; id < first + count;) {
    bson::Builder command;
    command.add("insert", collection).open_array("documents");
    for (const int end = std::min(id + batch_size, first + count); id < end; ++id) {
      const std::string_view pad =
          std::string_view(noise).substr(std::int64_t{id} * size % (noise.size() - size), size);
      command.open_document().add("_id", id).add("n", id).add("pad", bson::Value(bson::Binary{0, pad})).close();
    }
    store.run(command.close().open_document("writeConcern").add("w", 1).close().finish_view());
  }
}

std::int64_t count_in(TemporaryDatabase& store, std::string_view collection) {
  return store.run(fmt::format("{{count: '{}', query: {{pad: {{$exists: true}}}}}}", collection))["n"].as_int32();
}

void wait_until(const std::function<bool()>& holds) {
  while (!holds()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

// CI must not pass without them.
boost::test_tools::assertion_result SmallDisk::can_be_mounted(boost::unit_test::test_unit_id /*test*/) {
  boost::test_tools::assertion_result result(has_mount_namespace || std::getenv("CI") != nullptr);  // NOLINT
  result.message() << "this user cannot mount a tmpfs";
  return result;
}

SmallDisk::SmallDisk(std::int64_t bytes) {
  BOOST_TEST_REQUIRE(has_mount_namespace);
  BOOST_TEST_REQUIRE(mount("none", path().c_str(), "tmpfs", 0, fmt::format("size={}", bytes).c_str()) == 0);
}

SmallDisk::~SmallDisk() { umount2(path().c_str(), MNT_DETACH); }

void SmallDisk::fill_up(std::int64_t leaving) const {
  File filler(path() + "/filler", O_RDWR | O_CREAT);
  for (std::int64_t free = 0; (free = *free_disk_space(path()) - leaving) > 0;) {
    error_of([&] { filler.allocate(filler.size(), free); });  // The store may have just taken some.
  }
}

void SmallDisk::make_room() const { fs::remove(path() + "/filler"); }

WatchedFiles::WatchedFiles() : files(std::make_shared<Watcher>(state)) {}

txn::EngineOptions WatchedFiles::engine_options(std::size_t memtable_bytes) const {
  return {.tuning = {.memtable_bytes = memtable_bytes, .files = files}};
}

}  // namespace sheaf::test
