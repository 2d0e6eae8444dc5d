#include <fmt/format.h>

#include "query/exec/sort/memory_budget.h"
#include "query/exec/sort/sorter.h"
#include "query/service/instance.h"
#include "tests/support/random_values.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

constexpr std::size_t working_bytes = 3'000'000;

// "c" takes about a third of the working memory.
struct LittleMemory : TemporaryDatabase {
  LittleMemory() : TemporaryDatabase({.working_memory_bytes = working_bytes}) {
    fill(1000, [](int id, bson::Builder& out) { out.add("k", id * 7 % 1000).add("pad", std::string(1000, 'x')); });
  }

  std::size_t used() { return instance().engine.working_memory().used(); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(working_memory, LittleMemory)

BOOST_AUTO_TEST_CASE(open_cursors_share_one_budget_and_give_it_back) {
  constexpr int cursors = 10;
  for (const char* stage : {"{$sort: {k: 1}}", "{$group: {_id: '$k', pad: {$first: '$pad'}}}"}) {
    BOOST_TEST_INFO_SCOPE(stage);
    const std::string command = fmt::format("{{aggregate: 'c', pipeline: [{}], cursor: {{batchSize: 1}}}}", stage);
    std::vector<std::int64_t> ids;
    ids.reserve(cursors);
    for (int opened = 0; opened < cursors; ++opened) ids.push_back(at(run(command), "cursor.id").as_int64());
    BOOST_TEST(used() <= working_bytes + cursors * query::MemoryBudget::guaranteed_bytes);

    for (const std::int64_t id : ids) {
      const bson::Document rest = run(bson::Builder().add("getMore", id).add("collection", "c").finish());
      BOOST_TEST(at(rest, "cursor.nextBatch").as_array().size() == 999U);
    }
    BOOST_TEST(used() == 0U);
  }
}

BOOST_AUTO_TEST_CASE(a_query_that_may_not_use_the_disk_never_fails_because_of_others) {
  for (int opened = 0; opened < 5; ++opened) {
    const bson::Document reply = run("{find: 'c', sort: {k: -1}, batchSize: 1, allowDiskUse: false}");
    BOOST_TEST(at(reply, "cursor.firstBatch.0.k") == value("999"));
  }
}

BOOST_AUTO_TEST_CASE(a_sorter_orders_keys_with_long_common_beginnings_and_keeps_ties_in_order) {
  Random random(1);
  txn::Transaction reader(instance().engine);
  query::QueryContext context(instance().catalog, reader, instance().shutdown);
  for (const std::size_t limit : {std::size_t{100}, std::size_t{5000}}) {
    query::Sorter sorter(context, limit);
    std::vector<std::pair<std::string, std::string>> expected;
    for (int number = 0; number < 5000; ++number) {
      std::string key(random.below(26), '\0');
      if (!key.empty() && random.one_in(2)) key[random.below(key.size())] = random.pick({'\1', '\xFF'});
      sorter.add(key, expected.emplace_back(key, std::to_string(number)).second);
    }
    std::ranges::stable_sort(expected, {}, [](const auto& pair) { return pair.first; });
    for (const auto& [key, number] : std::span(expected).first(limit))
      BOOST_REQUIRE(sorter.next().value().value == number);
    BOOST_TEST(!sorter.next());
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
