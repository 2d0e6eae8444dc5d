// A store on a real tmpfs, which it or another program fills.
#include <fmt/format.h>

#include <array>
#include <future>

#include "query/service/instance.h"
#include "tests/reliability/real_disk.h"
#include "tests/support/random_values.h"
#include "txn/key_space.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t disk_size = 64 * mib;
constexpr int document_size = 4000;
constexpr int documents_in_one_percent = disk_size / 100 / document_size;

struct Mounted {
  SmallDisk disk{disk_size};
};

struct OnASmallDisk : Mounted, TemporaryDatabase {
  OnASmallDisk() : TemporaryDatabase({}, disk.path()) { insert_noise(*this, 0, 10, document_size, "kept"); }

  ErrorCode try_to_add(int count, int size = document_size) {
    return error_of([&] { insert_noise(*this, std::exchange(next_id, next_id + count), count, size); });
  }

  // Returns how many documents went in.
  std::int64_t fill_with_documents(int size = document_size) {
    BOOST_TEST(try_to_add(disk_size / size, size) == ErrorCode::OutOfDiskSpace);
    return count_in(*this);
  }

  // Picks each of the `times` documents from the first `count`.
  ErrorCode try_to_overwrite(int times, int count, int seed = 1) {
    Random random(seed);
    return error_of([&] {
      for (int time = 0; time < times; ++time) {
        run(fmt::format("{{update: 'c', updates: [{{q: {{_id: {}}}, u: {{$inc: {{n: 1}}}}}}], writeConcern: {{w: 1}}}}",
                        random.below(count)));
      }
    });
  }

  void check_is_whole() {
    BOOST_TEST(count_in(*this, "kept") == 10);
    BOOST_TEST(run("{validate: 'c', full: true}")["errors"] == value("[]"));
  }

  int next_id = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(full_disk, OnASmallDisk, *boost::unit_test::precondition(SmallDisk::can_be_mounted))

BOOST_AUTO_TEST_CASE(writes_are_refused_only_past_85_percent_and_nothing_else_happens) {
  const std::int64_t count = fill_with_documents();
  BOOST_TEST(count > 85 * documents_in_one_percent);
  wait_until([&] { return !reports().empty(); });
  BOOST_TEST(reports() == fmt::format("the disk of {} is full, so writes that add data are refused\n", path()));

  close();
  disk.fill_up();
  reopen();
  BOOST_TEST(count_in(*this) == count);
  BOOST_TEST(try_to_add(100) == ErrorCode::OutOfDiskSpace);
  check_is_whole();
}

BOOST_AUTO_TEST_CASE(overwriting_goes_on_with_data_on_85_percent) {
  constexpr int count = 85 * documents_in_one_percent;
  BOOST_TEST(try_to_add(count) == no_error);
  BOOST_TEST(try_to_overwrite(count / 2, count) == no_error);
  BOOST_TEST(reports() == "");
  check_is_whole();
}

// Each of them holds a snapshot while it waits for room.
BOOST_AUTO_TEST_CASE(many_writers_at_once_can_overwrite_data_on_85_percent) {
  constexpr int count = 85 * documents_in_one_percent;
  BOOST_TEST(try_to_add(count) == no_error);
  std::array<std::future<ErrorCode>, 8> writers;
  for (int seed = 0; std::future<ErrorCode> & writer : writers) {
    writer = std::async(std::launch::async, [this, seed] { return try_to_overwrite(count / 64, count, seed); });
    ++seed;
  }
  for (std::future<ErrorCode>& writer : writers) BOOST_TEST(writer.get() == no_error);
  BOOST_TEST(reports() == "");
}

BOOST_AUTO_TEST_CASE(overwriting_goes_on_as_soon_as_a_scan_lets_go_of_the_old_tables) {
  constexpr int count = 85 * documents_in_one_percent;
  BOOST_TEST(try_to_add(count) == no_error);
  BOOST_TEST(try_to_overwrite(documents_in_one_percent, count) == no_error);
  {
    txn::Transaction reader(instance().engine);
    txn::Scan scan = reader.scan(storage::KeyRange::with_prefix(txn::make_key(txn::KeySpace::Data)));
    BOOST_TEST(scan.next());
    BOOST_TEST(try_to_overwrite(count, count, 2) == ErrorCode::OutOfDiskSpace);
  }
  BOOST_TEST(try_to_overwrite(2 * documents_in_one_percent, count, 3) == no_error);
}

BOOST_AUTO_TEST_CASE(what_was_overwritten_before_the_store_was_opened_makes_room_too) {
  constexpr int count = 85 * documents_in_one_percent;
  BOOST_TEST(try_to_add(count) == no_error);
  {
    txn::Transaction reader(instance().engine);
    reader.snapshot();  // Nothing is reclaimed meanwhile.
    BOOST_TEST(try_to_overwrite(count, count) == ErrorCode::OutOfDiskSpace);
  }
  reopen();
  BOOST_TEST(try_to_add(documents_in_one_percent) == no_error);
}

BOOST_AUTO_TEST_CASE(each_way_of_removing_data_works_on_a_full_disk_and_makes_room) {
  for (const char* removal : {"{drop: 'c'}", "{delete: 'c', deletes: [{q: {}, limit: 0}]}",
                              "{delete: 'c', deletes: [{q: {n: {$mod: [2, 0]}}, limit: 0}]}", "{dropDatabase: 1}"}) {
    BOOST_TEST_CONTEXT(removal) {
      fill_with_documents();
      disk.fill_up();
      run(removal);
      BOOST_TEST(try_to_add(30 * documents_in_one_percent) == no_error);
      disk.make_room();
    }
  }
}

// Their tombstones alone are larger than the reserve.
BOOST_AUTO_TEST_CASE(a_disk_full_of_tiny_documents_can_be_emptied_by_one_delete) {
  disk.fill_up(8 * mib);
  create_index("{n: 1}");
  const std::int64_t count = fill_with_documents(20);
  BOOST_TEST(run("{delete: 'c', deletes: [{q: {}, limit: 0}]}")["n"].as_int32() == count);
  BOOST_TEST(try_to_add(static_cast<int>(count / 2), 20) == no_error);
  check_is_whole();
}

// Compactions free nothing meanwhile, so they must not be taken for a reason to lend more.
BOOST_AUTO_TEST_CASE(deletes_behind_an_open_snapshot_leave_half_of_the_reserve_for_their_compaction) {
  disk.fill_up(8 * mib);
  create_index("{n: 1}");
  fill_with_documents(20);
  const auto room = [&] { return *free_disk_space(path()) + std::int64_t(fs::file_size(path() + "/RESERVE")); };
  const std::int64_t room_before = room();
  const char* delete_all = "{delete: 'c', deletes: [{q: {}, limit: 0}]}";
  {
    txn::Transaction reader(instance().engine);
    reader.snapshot();
    for (int attempt = 0; attempt < 2; ++attempt) BOOST_TEST(error_from(delete_all) == ErrorCode::OutOfDiskSpace);
    wait_until([&] { return room() > room_before * 2 / 5; });
  }
  BOOST_TEST(error_from(delete_all) == no_error);
  BOOST_TEST(count_in(*this) == 0);
}

BOOST_AUTO_TEST_CASE(a_disk_full_of_large_documents_can_be_emptied_one_by_one) {
  const std::int64_t count = fill_with_documents(5 * mib);
  BOOST_TEST(count >= 7);
  for (int id = 0; id < count; id += 2)
    run(fmt::format("{{delete: 'c', deletes: [{{q: {{_id: {}}}, limit: 1}}]}}", id));
  BOOST_TEST(try_to_add(3, 5 * mib) == no_error);
  check_is_whole();
}

BOOST_AUTO_TEST_CASE(when_another_program_fills_the_disk_a_drop_still_makes_room) {
  for (const bool is_open_meanwhile : {true, false}) {
    BOOST_TEST(try_to_add(20 * documents_in_one_percent) == no_error);
    if (!is_open_meanwhile) close();
    disk.fill_up();
    if (!is_open_meanwhile) reopen();
    BOOST_TEST(try_to_add(5 * documents_in_one_percent) == ErrorCode::OutOfDiskSpace);
    check_is_whole();

    run("{drop: 'c'}");
    BOOST_TEST(try_to_add(10 * documents_in_one_percent) == no_error);
    run("{drop: 'c'}");
    disk.make_room();
  }
}

// Level 0 is compacted all at once, so it must not outgrow the room that is left.
BOOST_AUTO_TEST_CASE(what_was_written_while_compactions_failed_can_be_compacted_afterwards) {
  const WatchedFiles watched;
  TemporaryDatabase store(watched.engine_options(64 * mib), disk.path());
  watched.state->fails_compactions = true;
  BOOST_TEST(error_of([&] { insert_noise(store, 0, disk_size / document_size, document_size); }) ==
             ErrorCode::OutOfDiskSpace);

  watched.state->fails_compactions = false;
  store.run("{compactStore: 1, $db: 'admin'}");
  const auto count = static_cast<int>(count_in(store));
  insert_noise(store, count, 80 * documents_in_one_percent - count, document_size);
}

BOOST_AUTO_TEST_CASE(without_its_reserve_a_store_opens_to_read_and_takes_writes_once_there_is_room) {
  BOOST_TEST(try_to_add(50) == no_error);
  run("{aggregate: 'c', pipeline: [{$changeStream: {}}], cursor: {}}");  // Opening then has a commit of its own.
  close();
  fs::remove(path() + "/RESERVE");
  disk.fill_up();
  reopen();
  BOOST_TEST(try_to_add(1) == ErrorCode::OutOfDiskSpace);
  check_is_whole();
  const std::int64_t cursor = at(run("{find: 'c', batchSize: 10}"), "cursor.id").as_int64();

  disk.make_room();
  wait_until([&] { return try_to_add(1) == no_error; });
  run("{compactStore: 1, $db: 'admin'}");
  const bson::Document rest = run(fmt::format("{{getMore: {}L, collection: 'c'}}", cursor));
  BOOST_TEST(at(rest, "cursor.nextBatch").as_array().size() == 40);
  reopen();
  BOOST_TEST(count_in(*this) == 51);
}

BOOST_AUTO_TEST_CASE(a_store_that_was_opened_to_read_lets_go_of_its_old_tables_with_no_write) {
  BOOST_TEST(try_to_add(55 * documents_in_one_percent) == no_error);
  close();
  fs::remove(path() + "/RESERVE");
  disk.fill_up();
  reopen();
  disk.make_room();
  wait_until([&] { return error_from("{compactStore: 1, $db: 'admin'}") == no_error; });
  wait_until([&] { return *free_disk_space(path()) > disk_size / 4; });
  BOOST_TEST(try_to_add(20 * documents_in_one_percent) == no_error);
}

BOOST_AUTO_TEST_CASE(a_backup_onto_a_disk_that_is_too_small_fails_and_nothing_else_happens) {
  BOOST_TEST(try_to_add(20 * documents_in_one_percent) == no_error);
  const SmallDisk target(8 * mib);
  BOOST_TEST(error_from(fmt::format("{{backup: '{}/copy', $db: 'admin'}}", target.path())) ==
             ErrorCode::OutOfDiskSpace);
  BOOST_TEST(error_of([&] { query::Instance(target.path() + "/copy"); }) == ErrorCode::UnsupportedFormat);
  BOOST_TEST(try_to_add(1) == no_error);
}

BOOST_AUTO_TEST_CASE(an_index_build_that_does_not_fit_gives_its_room_back) {
  BOOST_TEST(try_to_add(60 * documents_in_one_percent) == no_error);
  BOOST_TEST(error_of([&] { create_index("{pad: 1}"); }) == ErrorCode::OutOfDiskSpace);
  BOOST_TEST(try_to_add(20 * documents_in_one_percent) == no_error);
  check_is_whole();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
