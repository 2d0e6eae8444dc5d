#include "engine/storage/store.h"

#include <filesystem>
#include <fstream>
#include <map>

#include "tests/support/documents.h"
#include "tests/support/temporary_directory.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

struct Folder : TemporaryDirectory {
  storage::Store open() const { return {path(), std::size_t{1} << 20}; }
  void write_file(const char* name, const char* text) const { std::ofstream(path() + "/" + name) << text; }

  // Also checks that the refusal changed nothing.
  ErrorCode refusal() const {
    const auto before = contents();
    const ErrorCode code = error_of([&] { open(); });
    BOOST_TEST((contents() == before));
    return code;
  }

  std::map<fs::path, fs::file_time_type> contents() const {
    std::map<fs::path, fs::file_time_type> found;
    for (const fs::directory_entry& entry : fs::directory_iterator(path())) {
      found[entry.path()] = entry.last_write_time();
    }
    return found;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(store, Folder)

BOOST_AUTO_TEST_CASE(a_batch_survives_reopening_and_stays_out_of_earlier_snapshots) {
  {
    storage::Store store = open();
    const storage::Snapshot before = store.snapshot();
    storage::Batch batch;
    batch.put("key", "value");
    store.write(batch);
    BOOST_TEST(!store.get(before, "key"));
  }
  storage::Store store = open();
  BOOST_TEST(*store.get(store.snapshot(), "key") == "value");
}

BOOST_AUTO_TEST_CASE(a_directory_in_use_is_refused) {
  const storage::Store first = open();
  BOOST_TEST(refusal() == ErrorCode::DBPathInUse);
}

BOOST_AUTO_TEST_CASE(somebody_elses_directory_is_refused) {
  write_file("notes.txt", "mine");
  BOOST_TEST(refusal() == ErrorCode::UnsupportedFormat);
}

BOOST_AUTO_TEST_CASE(a_newer_format_is_refused) {
  write_file("SHEAF", "Sheaf format 999\n");
  BOOST_TEST(refusal() == ErrorCode::UnsupportedFormat);
}

BOOST_AUTO_TEST_CASE(a_directory_with_only_hidden_files_counts_as_empty) {
  write_file(".gitkeep", "");
  BOOST_TEST(error_of([&] { open(); }) == no_error);
}

BOOST_AUTO_TEST_CASE(a_store_that_has_lost_its_index_of_files_is_not_created_anew) {
  open();
  write_file("000001.sst", "data");
  fs::remove(path() + "/CURRENT");
  BOOST_TEST(error_of([&] { open(); }) != no_error);
  BOOST_TEST(fs::exists(path() + "/000001.sst"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
