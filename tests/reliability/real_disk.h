#pragma once

#include <atomic>
#include <boost/test/unit_test.hpp>
#include <filesystem>
#include <functional>
#include <memory>
#include <thread>

#include "tests/support/temporary_database.h"
#include "txn/engine.h"

// What the tests on real files share.
namespace sheaf::test {

inline constexpr std::int64_t mib = 1 << 20;

inline constexpr bool is_sanitized = SHEAF_IS_SANITIZED;

void flip_bit(const std::filesystem::path& file, std::uintmax_t offset, int bit = 4);

std::vector<std::filesystem::path> files_ending(const std::string& directory, std::string_view ending);

// Inserts `count` documents from `first` on, each with `n`, which is its _id, and with `size` bytes that do not
// compress. Throws the first error.
void insert_noise(TemporaryDatabase& store, int first, int count, int size, std::string_view collection = "c");

std::int64_t count_in(TemporaryDatabase& store, std::string_view collection = "c");  // By a scan.

// For what the store does in the background. CTest's time limit ends a wait that is in vain.
void wait_until(const std::function<bool()>& holds);

// A tmpfs that only this process sees.
class SmallDisk {
 public:
  // A precondition for Boost.Test. Mounting takes root, or user namespaces.
  static boost::test_tools::assertion_result can_be_mounted(boost::unit_test::test_unit_id test);

  explicit SmallDisk(std::int64_t bytes);
  ~SmallDisk();

  const std::string& path() const { return directory_.path(); }

  // As another program would, with a file beside the store.
  void fill_up(std::int64_t leaving = 0) const;
  void make_room() const;

 private:
  TemporaryDirectory directory_;
};

// The system's files, with reads of tables that can be counted and made to fail, and with compactions that can.
struct WatchedFiles {
  WatchedFiles();

  txn::EngineOptions engine_options(std::size_t memtable_bytes) const;

  struct State {
    // Whether a read of a table fails. Set it while no store is open.
    std::function<bool(const std::string& path, std::uint64_t offset, std::size_t size)> fails_read;
    const std::thread::id watcher = std::this_thread::get_id();
    std::atomic<std::int64_t> bytes_read = 0;  // By the watcher alone, since a compaction may run at any time.
    std::atomic<bool> fails_compactions = false;
  };

  const std::shared_ptr<State> state = std::make_shared<State>();
  const std::shared_ptr<rocksdb::FileSystem> files;
};

}  // namespace sheaf::test
