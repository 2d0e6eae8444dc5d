#include "engine/storage/erased_prefixes.h"
#include "tests/txn/fixture.h"
#include "txn/key_space.h"

namespace sheaf::test {
namespace {

const storage::KeyRange& all_keys() {
  static const auto range = storage::KeyRange::with_prefix("d");
  return range;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(transactions, TemporaryEngine)

BOOST_AUTO_TEST_CASE(a_snapshot_ignores_later_commits_even_when_they_are_cached) {
  commit_put("d1", "old");
  Transaction reader(*engine, multi_statement);
  reader.snapshot();
  commit_put("d1", "new");
  commit_put("d2", "new");

  BOOST_TEST(get(reader, "d1") == "old");
  BOOST_TEST(get(reader, "d2") == "(none)");
  BOOST_TEST(latest("d1") == "new");
}

BOOST_AUTO_TEST_CASE(a_scan_shows_own_writes_in_both_directions) {
  for (const char* key : {"d1", "d3", "d5"}) commit_put(key, "stored");
  Transaction writer(*engine);
  put(writer, "d0", "own");
  put(writer, "d3", std::nullopt);
  put(writer, "d5", "own");

  BOOST_TEST(listing(writer.scan(all_keys())) == "d0=own d1=stored d5=own ");
  BOOST_TEST(listing(writer.scan(all_keys(), storage::Direction::Backward)) == "d5=own d1=stored d0=own ");
  BOOST_TEST(listing(writer.scan({"d1", "d5"})) == "d1=stored ");
}

BOOST_AUTO_TEST_CASE(a_scan_meets_writes_made_ahead_of_it_and_not_those_behind) {
  commit_put("d2", "stored");
  Transaction writer(*engine);
  txn::Scan scan = writer.scan(all_keys());
  BOOST_REQUIRE(scan.next());
  put(writer, "d1", "behind");
  put(writer, "d3", "ahead");

  const std::string rest = listing(std::move(scan));
  BOOST_TEST(rest == "d3=ahead ");
}

BOOST_AUTO_TEST_CASE(the_second_writer_of_a_key_conflicts_until_the_first_rolls_back) {
  Transaction first(*engine, multi_statement);
  Transaction second(*engine, multi_statement);
  put(first, "d1", "first");

  BOOST_TEST(error_of([&] { put(second, "d1", "second"); }) == ErrorCode::WriteConflict);
  first.roll_back();
  BOOST_TEST(error_of([&] { put(second, "d1", "second"); }) == no_error);
}

BOOST_AUTO_TEST_CASE(a_plain_write_that_loses_runs_again_on_the_winners_value) {
  commit_put("d1", "a");
  int attempts = 0;
  txn::run_plain(*engine, interrupt, [&](Transaction& transaction) {
    const std::string seen = get(transaction, "d1");
    if (++attempts == 1) commit_put("d1", "ab");
    put(transaction, "d1", seen + "c");
  });

  BOOST_TEST(attempts == 2);
  BOOST_TEST(latest("d1") == "abc");
}

BOOST_AUTO_TEST_CASE(a_plain_write_waits_for_a_holder_until_its_time_limit) {
  Transaction holder(*engine, multi_statement);
  put(holder, "d1", "held");
  interrupt.set_time_limit(1);

  BOOST_TEST(error_of([&] { commit_put("d1", "late"); }) == ErrorCode::MaxTimeMSExpired);
}

BOOST_AUTO_TEST_CASE(of_two_racing_writers_the_first_to_commit_wins) {
  Transaction first(*engine, multi_statement);
  Transaction second(*engine, multi_statement);
  second.snapshot();
  second.write_racing("d1", share("second"));
  first.write_racing("d1", share("first"));
  first.commit();

  BOOST_TEST(error_of([&] { second.commit(); }) == ErrorCode::WriteConflict);
  BOOST_TEST(latest("d1") == "first");
}

BOOST_AUTO_TEST_CASE(tallies_merge_without_conflict_and_each_transaction_sees_its_own) {
  Transaction first(*engine, multi_statement);
  Transaction second(*engine, multi_statement);
  first.add_to_tally("n", {.count = 1, .bytes = 10});
  second.add_to_tally("n", {.count = 2, .bytes = 20});
  BOOST_TEST(second.get_tally("n").count == 2);
  first.commit();
  BOOST_TEST(second.get_tally("n").count == 2);
  second.commit();

  reopen();
  BOOST_TEST(Transaction(*engine).get_tally("n").bytes == 30);
}

BOOST_AUTO_TEST_CASE(an_exclusive_lock_waits_for_sharers_and_a_holder_of_locks_never_waits) {
  Transaction sharer(*engine, multi_statement);
  sharer.lock_shared("a", interrupt);
  Interrupt impatient;
  impatient.set_time_limit(1);
  Transaction changer(*engine);
  BOOST_TEST(error_of([&] { changer.lock_exclusive({"b", "a"}, impatient); }) == ErrorCode::MaxTimeMSExpired);
  BOOST_TEST(error_of([&] { sharer.lock_shared("b", interrupt); }) == no_error);

  changer.lock_exclusive({"c"}, interrupt);
  BOOST_TEST(error_of([&] { sharer.lock_shared("c", interrupt); }) == ErrorCode::LockTimeout);
}

BOOST_AUTO_TEST_CASE(timestamps_and_ids_rise_across_a_restart) {
  const std::uint64_t id = engine->allocate_id();
  commit_put("d1", "x");
  const txn::Timestamp time = engine->snapshots().latest_time();
  reopen();

  BOOST_TEST(engine->snapshots().latest_time() > time);
  BOOST_TEST(engine->allocate_id() > id);
}

BOOST_AUTO_TEST_CASE(a_large_abandoned_range_is_erased_as_wholly_as_a_small_one) {
  for (const int count : {3, 1000, 1001}) {
    const std::string prefix = txn::make_key(txn::KeySpace::Data, count);
    txn::run_plain(*engine, interrupt, [&](Transaction& writer) {
      for (int key = 0; key < count; ++key) writer.write_untracked(prefix + std::to_string(key), share("x"));
    });
    txn::run_plain(*engine, interrupt, [&](Transaction& eraser) { eraser.erase_abandoned(prefix); });
    storage::for_each_live_key(engine->snapshots().latest()->stored,
                               [](std::string_view key, std::string_view) { BOOST_TEST(!key.starts_with('d')); });
    BOOST_TEST(latest(prefix + "0") == "(none)");
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(limits)

BOOST_AUTO_TEST_CASE(the_key_table_keeps_to_its_budget_and_still_finds_an_old_transactions_conflict) {
  constexpr std::size_t budget = 256 * 1024;
  TemporaryEngine store({.key_table_bytes = budget});
  const auto churn = [&] {
    for (int key = 0; key < 5000; ++key) store.commit_put("dx" + std::to_string(key), std::string(200, 'v'));
  };
  Transaction old(*store.engine, multi_statement);
  old.snapshot();
  store.commit_put("d1", "changed");
  churn();

  BOOST_TEST(error_of([&] { old.claim("d1"); }) == ErrorCode::WriteConflict);
  BOOST_TEST(error_of([&] { old.claim("d2"); }) == no_error);
  old.roll_back();
  churn();
  BOOST_TEST(store.engine->keys().memory_used() < budget * 11 / 10);
}

BOOST_AUTO_TEST_CASE(a_transaction_past_its_size_limit_is_refused) {
  TemporaryEngine store({.max_transaction_bytes = 1000});
  Transaction large(*store.engine, multi_statement);
  store.put(large, "d1", std::string(1001, 'x'));

  BOOST_TEST(error_of([&] { store.put(large, "d2", "x"); }) == ErrorCode::TransactionTooLarge);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
