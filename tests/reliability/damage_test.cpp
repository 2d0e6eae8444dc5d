#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "query/access/index_entry.h"
#include "query/access/record_store.h"
#include "query/service/instance.h"
#include "query/service/repair/backup.h"
#include "query/service/repair/salvage.h"
#include "tests/reliability/real_disk.h"
#include "tests/support/random_values.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

constexpr int count = 2000;

struct Damaged : TemporaryDatabase {
  // Twenty commits, which are all in the log until the store is opened again.
  Damaged() {
    create_index("{n: 1}", "unique: true");
    for (int first = 0; first < count; first += 100) {
      std::string documents;
      for (int id = first; id < first + 100; ++id)
        documents += fmt::format("{{_id: {0}, n: {0}, pad: '{0:0>200}'}},", id);
      documents.pop_back();
      insert(documents);
    }
  }

  fs::path largest(std::string_view part_of_name) const {
    std::map<std::uintmax_t, fs::path> by_size;
    for (const fs::directory_entry& file : fs::directory_iterator(path())) {
      if (file.path().filename().native().find(part_of_name) != std::string::npos) by_size[file.file_size()] = file;
    }
    return by_size.rbegin()->second;
  }

  std::map<fs::path, fs::file_time_type> listing() const {
    std::map<fs::path, fs::file_time_type> found;
    for (const fs::directory_entry& file : fs::directory_iterator(path())) found[file] = file.last_write_time();
    return found;
  }

  // Returns how many documents it saved, after checking that they are right and that the original is as it was.
  int salvage_saying(std::string_view loss) {
    close();
    const auto before = listing();
    const TemporaryDirectory copy;
    std::string said;
    for (const std::string& line : query::salvage(path(), copy.path())) said += line + '\n';
    BOOST_TEST(said.find(loss) != std::string::npos, said);
    BOOST_TEST((listing() == before));

    fs::remove_all(path());
    fs::rename(copy.path(), path());
    reopen();
    BOOST_TEST(run("{validate: 'c', full: true}")["errors"] == value("[]"));
    BOOST_TEST(find("{$expr: {$ne: ['$_id', '$n']}}") == value("[]"));
    return run("{count: 'c'}")["n"].as_int32();
  }

  void check_refuses_to_open() {
    const auto before = listing();
    BOOST_TEST(error_of([&] { reopen(); }) == ErrorCode::StoreDamaged);
    BOOST_TEST((listing() == before));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(damage, Damaged)

BOOST_AUTO_TEST_CASE(damage_to_a_synced_log_is_refused_and_salvage_keeps_the_commits_before_it) {
  close();
  flip_bit(largest(".log"), 300'000);
  check_refuses_to_open();

  const int saved = salvage_saying("or more commits");
  BOOST_TEST((saved > 0 && saved < count && saved % 100 == 0), saved);
}

BOOST_AUTO_TEST_CASE(a_log_that_is_cut_short_or_missing_is_refused) {
  close();
  fs::resize_file(largest(".log"), 32'768);
  check_refuses_to_open();
  fs::remove(largest(".log"));
  check_refuses_to_open();
}

BOOST_AUTO_TEST_CASE(a_damaged_block_gives_an_error_and_salvage_loses_only_that_block) {
  reopen();
  close();
  flip_bit(largest(".sst"), 100'000);
  reopen();

  BOOST_TEST(error_from("{count: 'c', query: {pad: 1}}") == ErrorCode::StoreDamaged);
  BOOST_TEST(run("{validate: 'c'}")["valid"] == value("false"));
  const int saved = salvage_saying("its count said 2000");
  BOOST_TEST((saved >= count - 20 && saved < count), saved);
}

BOOST_AUTO_TEST_CASE(a_damaged_manifest_is_refused_and_salvage_finds_every_table) {
  reopen();
  close();
  const fs::path manifest = largest("MANIFEST");
  flip_bit(manifest, fs::file_size(manifest) - 5);
  check_refuses_to_open();

  BOOST_TEST(salvage_saying("list of tables") == count);
}

BOOST_AUTO_TEST_CASE(one_wrong_bit_anywhere_gives_an_error_or_the_right_answer) {
  reopen();
  update("{_id: 5}", "{$set: {late: true}}");
  const std::string by_index = "{find: 'c', hint: {n: 1}}";
  const bson::Value right = results(by_index);
  close();
  const TemporaryDirectory original;
  fs::copy(path(), original.path());
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const fs::path file = largest(random.pick({".sst", ".sst", ".log", "MANIFEST", "CURRENT", "SYNCED", "OPTIONS"}));
    flip_bit(file, random.below(fs::file_size(file)));
    const ErrorCode code = error_of([&] {
      reopen();
      BOOST_CHECK_MESSAGE(results(by_index) == right && find() == right, file);
    });
    BOOST_TEST((code == no_error || code == ErrorCode::StoreDamaged), file << ": " << code);
    close();
    fs::remove_all(path());
    fs::copy(original.path(), path());
  }
}

// The footer has no checksum, and the blocks before it say how to read all the others.
BOOST_AUTO_TEST_CASE(a_wrong_bit_in_the_end_of_a_table_gives_an_error_or_the_right_answer) {
  reopen();
  const bson::Value right = find();
  close();
  const TemporaryDirectory original;
  fs::copy(path(), original.path());
  const fs::path table = largest(".sst");
  for (std::uintmax_t from_end = 1; from_end < 2000; from_end += from_end < 54 ? 1 : 97) {
    flip_bit(table, fs::file_size(table) - from_end, from_end % 3);
    const ErrorCode code = error_of([&] {
      reopen();
      BOOST_CHECK_MESSAGE(find() == right, from_end);
    });
    BOOST_TEST((code == no_error || code == ErrorCode::StoreDamaged), from_end << ": " << code);
    close();
    fs::remove_all(path());
    fs::copy(original.path(), path());
  }
}

BOOST_AUTO_TEST_CASE(a_backup_and_a_salvage_notice_a_document_that_is_missing_without_any_error) {
  txn::run_plain(instance().engine, instance().shutdown, [&](txn::Transaction& vandal) {
    const query::CollectionPtr collection = instance().catalog.require(vandal, {"test", "c"});
    vandal.write_untracked(std::string(query::RecordStore(vandal, *collection).key_of(count / 2).bytes()), nullptr);
  });

  const TemporaryDirectory copy;
  BOOST_TEST(error_of([&] { query::back_up(instance().catalog, copy.path(), instance().shutdown); }) ==
             ErrorCode::StoreDamaged);
  BOOST_TEST(error_of([&] { query::Instance(copy.path()); }) == ErrorCode::UnsupportedFormat);
  BOOST_TEST(salvage_saying("has 1999 documents, and its count said 2000") == count - 1);
}

BOOST_AUTO_TEST_CASE(validate_finds_a_wrong_index_entry_a_wrong_count_and_a_broken_document) {
  BOOST_TEST(run("{validate: 'c'}")["keysPerIndex"] == value("{_id_: 2000, '{n: 1}': 2000}"));
  txn::Transaction vandal(instance().engine);
  const query::CollectionPtr collection = instance().catalog.require(vandal, {"test", "c"});
  const query::Index& index = collection->indexes[1];
  vandal.write_untracked(entries_of(index, document("{n: 7}"), instance().shutdown).entries[0].key,
                         stored_value(index, "", 1));
  vandal.commit();
  BOOST_TEST(at(run("{validate: 'c'}"), "errors.0").as_string().starts_with("the index {n: 1} does not match"));

  vandal.restart();
  vandal.write_untracked(std::string(query::RecordStore(vandal, *collection).key_of(count + 1).bytes()),
                         share("not BSON"));
  vandal.commit();
  const bson::Document found = run("{validate: 'c'}");
  BOOST_TEST(found["nInvalidDocuments"] == value("1"));
  BOOST_TEST(at(found, "errors.1").as_string().starts_with("the count says 2000"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
