#include <fmt/format.h>

#include "tests/txn/fixture.h"

namespace sheaf::test {
namespace {

constexpr int paged_keys = 3000;
constexpr std::size_t page_budget = 400'000;

struct Paged : TemporaryEngine {
  Paged() : TemporaryEngine({.page_cache_bytes = page_budget}) { fill("da", "old"); }

  static std::string key(std::string_view prefix, int number) { return fmt::format("{}{:05}", prefix, number); }

  void fill(std::string_view prefix, const std::string& value) {
    txn::run_plain(*engine, interrupt, [&](Transaction& writer) {
      for (int number = 0; number < paged_keys; ++number) put(writer, key(prefix, number), value);
    });
  }

  static int count(Transaction& reader, const std::string& prefix, std::string_view value) {
    int found = 0;
    for (txn::Scan scan = reader.scan(storage::KeyRange::with_prefix(prefix)); scan.next();)
      found += scan.value() == value;
    return found;
  }

  int count(const std::string& prefix, std::string_view value) {
    Transaction reader(*engine);
    return count(reader, prefix, value);
  }

  bool is_cached(std::string_view prefix, int number) {
    return engine->pages().find(key(prefix, number), engine->snapshots().latest_time()) != nullptr;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(page_cache, Paged)

BOOST_AUTO_TEST_CASE(a_write_costs_the_cache_only_its_own_page) {
  BOOST_TEST(count("da", "old") == paged_keys);

  commit_put(key("da", 1500), "new");

  BOOST_TEST(!is_cached("da", 1500));
  BOOST_TEST((is_cached("da", 1300) && is_cached("da", 1700)));
  BOOST_TEST(count("da", "new") == 1);
  BOOST_TEST(is_cached("da", 1500));
}

BOOST_AUTO_TEST_CASE(an_old_snapshot_neither_reads_nor_leaves_a_page_of_another_time) {
  Transaction old(*engine);
  old.snapshot();
  commit_put(key("da", 7), "new");

  BOOST_TEST(count(old, "da", "new") == 0);
  BOOST_TEST(count("da", "new") == 1);
  BOOST_TEST(count(old, "da", "new") == 0);
}

BOOST_AUTO_TEST_CASE(a_range_that_is_written_during_every_scan_is_cached_by_the_second) {
  for (int round = 0; round < 2; ++round) {
    Transaction reader(*engine);
    reader.snapshot();
    commit_put(key("da", 0), "new");
    BOOST_TEST(count(reader, "da", "old") == paged_keys - round);
    BOOST_TEST(is_cached("da", 2000) == (round == 1));
  }
}

BOOST_AUTO_TEST_CASE(a_scan_larger_than_the_cache_keeps_its_beginning_within_the_budget) {
  const std::string large(1000, 'x');
  fill("db", large);

  for (int round = 0; round < 2; ++round) {
    BOOST_TEST(count("db", large) == paged_keys);
    BOOST_TEST(is_cached("db", 0));
    BOOST_TEST(!is_cached("db", paged_keys - 1));
    BOOST_TEST(engine->pages().memory_used() <= page_budget);
  }
}

BOOST_AUTO_TEST_CASE(a_scan_sees_what_its_transaction_writes_ahead_of_it_in_a_page) {
  count("da", "old");
  Transaction writer(*engine, multi_statement);
  txn::Scan scan = writer.scan({key("da", 0), key("da", 3)});
  BOOST_TEST((scan.next() && scan.next()));

  put(writer, key("da", 1) + "x", "added");
  put(writer, key("da", 2), std::nullopt);

  const std::string rest = listing(std::move(scan));
  BOOST_TEST(rest == "da00001x=added ");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
