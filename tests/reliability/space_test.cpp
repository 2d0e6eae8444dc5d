// How a store gives space back, and what its background work may cost.
#include <fmt/format.h>

#include "query/service/instance.h"
#include "tests/reliability/real_disk.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

constexpr int filling_count = 4000;
constexpr int filling_size = 10'000;
constexpr std::int64_t next_to_nothing = 2 * mib;

constexpr std::string_view delete_all = "{delete: 'c', deletes: [{q: {}, limit: 0}]}";

struct Filled : TemporaryDatabase {
  // Three quarters are in tables, and the rest in the log.
  Filled() {
    insert_noise(*this, 0, 10, 100, "kept");
    insert_noise(*this, 0, filling_count * 3 / 4, filling_size);
    reopen();
    insert_noise(*this, filling_count * 3 / 4, filling_count / 4, filling_size);
  }

  ~Filled() {
    reopen();
    BOOST_TEST(count_in(*this, "kept") == 10);
  }

  void wait_until_small() {
    wait_until([&] { return size_on_disk() < next_to_nothing; });
    BOOST_TEST(reports() == "");
  }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(space)

BOOST_FIXTURE_TEST_CASE(an_idle_store_gives_back_what_was_dropped, Filled) {
  run("{drop: 'c'}");
  wait_until_small();
}

BOOST_FIXTURE_TEST_CASE(an_idle_store_gives_back_what_was_deleted, Filled) {
  run(delete_all);
  wait_until_small();
}

BOOST_FIXTURE_TEST_CASE(a_cursor_keeps_its_documents_and_they_are_given_back_after_it, Filled) {
  const std::int64_t cursor = at(run("{find: 'c', projection: {pad: 0}, batchSize: 1}"), "cursor.id").as_int64();
  run(delete_all);
  run("{compact: 'c'}");
  const bson::Document rest = run(fmt::format("{{getMore: {}L, collection: 'c'}}", cursor));
  BOOST_TEST(at(rest, "cursor.nextBatch").as_array().size() == filling_count - 1);
  wait_until_small();
}

BOOST_FIXTURE_TEST_CASE(closing_gives_back_what_was_dropped_or_overwritten, Filled) {
  run("{update: 'c', updates: [{q: {}, u: {$unset: {pad: 1}}, multi: true}]}");
  close();
  BOOST_TEST(size_on_disk() < next_to_nothing);

  reopen();
  for (int number = 0; number < 40; ++number) insert_noise(*this, 0, 30, filling_size, std::to_string(number));
  insert_noise(*this, filling_count, 1000, filling_size);
  reopen();
  for (int number = 0; number < 40; ++number) run(fmt::format("{{drop: '{}'}}", number));
  run("{drop: 'c'}");
  close();
  BOOST_TEST(size_on_disk() < next_to_nothing);
}

BOOST_FIXTURE_TEST_CASE(what_a_killed_process_left_is_given_back_by_the_next, Filled) {
  insert_noise(*this, 0, 1000, filling_size, "dropped");
  const TemporaryDirectory as_left;
  {
    txn::Transaction reader(instance().engine);
    reader.snapshot();  // Nothing is reclaimed meanwhile, so the files stay as they are.
    run(delete_all);
    run("{drop: 'dropped'}");
    fs::copy(path(), as_left.path());
  }
  close();
  fs::remove_all(path());
  fs::rename(as_left.path(), path());
  reopen();
  wait_until_small();
}

BOOST_FIXTURE_TEST_CASE(compact_gives_back_even_a_little_and_says_how_much, Filled) {
  run("{compactStore: 1, $db: 'admin'}");
  const std::int64_t before = size_on_disk();
  run("{delete: 'c', deletes: [{q: {n: {$mod: [40, 0]}}, limit: 0}]}");
  BOOST_TEST(run("{compact: 'c', force: true}")["bytesFreed"].as_int32() > filling_count / 40 * filling_size * 9 / 10);
  BOOST_TEST(size_on_disk() < before);
  BOOST_TEST(count_in(*this) == filling_count - filling_count / 40);

  run("{create: 'view', viewOn: 'c', pipeline: []}");
  BOOST_TEST(error_from("{compact: 'view'}") == ErrorCode::CommandNotSupportedOnView);
  BOOST_TEST(error_from("{compact: 'missing'}") == ErrorCode::NamespaceNotFound);
}

BOOST_FIXTURE_TEST_CASE(a_backup_leaves_out_what_was_dropped_and_is_not_yet_reclaimed, Filled) {
  txn::Transaction reader(instance().engine);
  reader.snapshot();
  run("{drop: 'c'}");
  const TemporaryDirectory copy;
  BOOST_TEST(run(fmt::format("{{backup: '{}', $db: 'admin'}}", copy.path()))["bytes"].as_int64() < 10'000);
}

BOOST_FIXTURE_TEST_CASE(an_empty_store_stays_small_however_often_it_is_opened, TemporaryDatabase) {
  for (int opening = 0; opening < 20; ++opening) reopen();
  BOOST_TEST(files_ending(path(), ".log").size() == 1);
  BOOST_TEST(files_ending(path(), "").size() <= 10);
  BOOST_TEST(size_on_disk() < mib / 4);
}

BOOST_AUTO_TEST_CASE(a_failing_compaction_is_reported_and_paused_while_writes_go_on) {
  const WatchedFiles watched;
  TemporaryDatabase store(watched.engine_options(128 << 10));
  watched.state->fails_compactions = true;
  // Far more tables than level 0 may hold while compactions are on, so this ends only if they have been turned off.
  insert_noise(store, 0, 1000, filling_size);
  wait_until([&] { return store.reports().find("a compaction failed") != std::string::npos; });

  const std::filesystem::path oldest = files_ending(store.path(), ".sst").front();
  watched.state->fails_compactions = false;
  wait_until([&] { return !fs::exists(oldest); });
  BOOST_TEST(count_in(store) == 1000);
}

BOOST_AUTO_TEST_CASE(a_lookup_beside_a_huge_document_does_not_read_it_each_time) {
  for (const std::size_t cache_bytes : {std::size_t{mib}, txn::EngineOptions().block_cache_bytes}) {
    const WatchedFiles watched;
    txn::EngineOptions options = watched.engine_options(64 * mib);
    options.block_cache_bytes = cache_bytes;
    TemporaryDatabase store(options);
    insert_noise(store, 0, 200, 10);
    store.create_index("{n: 1}");
    insert_noise(store, 0, 1, 15 * mib, "next");
    store.reopen();
    insert_noise(store, 200, 1, 15 * mib);
    store.reopen();
    BOOST_TEST(store.find("{n: 1}").as_array().size() == 1);

    watched.state->bytes_read = 0;
    for (int n = 150; n < 200; ++n) BOOST_TEST(store.find(fmt::format("{{n: {}}}", n)).as_array().size() == 1);
    BOOST_TEST(store.find("{n: 500}").as_array().empty());
    BOOST_TEST(watched.state->bytes_read < mib);

    // Going backward, RocksDB reads the neighbouring blocks whatever their keys, and the cache has to keep them.
    if (cache_bytes == mib) continue;
    for (int n = 0; n < 50; ++n) store.run("{find: 'c', filter: {n: {$gte: 500}}, sort: {n: -1}}");
    BOOST_TEST(watched.state->bytes_read < 32 * mib);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
