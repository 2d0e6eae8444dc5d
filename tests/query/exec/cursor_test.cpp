#include <algorithm>

#include "query/exec/sort/sorter.h"
#include "query/service/instance.h"
#include "tests/support/random_values.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

struct Queries : TemporaryDatabase {
  bson::Document get_more(const bson::Document& reply, std::string_view options = "{}") {
    bson::Builder command;
    command.add("getMore", at(reply, "cursor.id")).add("collection", "c").add_fields(document(options));
    return run(command.finish_view());
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(sorting, Queries)

BOOST_AUTO_TEST_CASE(the_sorter_is_stable_with_any_limit_and_any_budget) {
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  Random random(1);
  Pairs pairs;
  for (int arrival = 0; arrival < 5000; ++arrival) {
    const std::size_t padding = random.one_in(1000) ? 70'000 : 0;  // More than a block.
    pairs.emplace_back(std::string(random.below(20), 'k') + std::to_string(random.below(30)),
                       std::to_string(arrival) + std::string(padding, ' '));
  }
  Pairs sorted = pairs;
  std::ranges::stable_sort(sorted, {}, &Pairs::value_type::first);

  txn::Transaction reader(instance().engine);
  Interrupt interrupt;
  query::QueryContext context(instance().catalog, reader, interrupt);
  for (const std::size_t budget : {std::size_t{20'000}, query::QuerySettings().memory_budget}) {
    for (const std::size_t limit : {1, 100, 3000, 5000}) {
      context.settings.memory_budget = budget;
      query::Sorter sorter(context, limit);
      for (const auto& [key, value] : pairs) sorter.add(key, value);
      Pairs output;
      while (const auto pair = sorter.next()) output.emplace_back(pair->key, pair->value);
      BOOST_TEST(std::ranges::equal(output, std::span(sorted).first(limit)),
                 "budget " << budget << ", limit " << limit);
    }
  }
}

BOOST_AUTO_TEST_CASE(past_its_budget_a_sort_needs_the_disk_unless_it_has_a_limit) {
  instance().parameters.memory_budget_bytes = 50'000;
  fill(5000, [](int id, bson::Builder& out) { out.add("a", -id); });

  BOOST_TEST(results("{find: 'c', sort: {a: 1}, skip: 4999}") == value("[{_id: 0, a: 0}]"));
  BOOST_TEST(error_from("{find: 'c', sort: {a: 1}, allowDiskUse: false}") ==
             ErrorCode::QueryExceededMemoryLimitNoDiskUseAllowed);
  BOOST_TEST(results("{find: 'c', sort: {a: 1}, limit: 1, allowDiskUse: false}") == value("[{_id: 4999, a: -4999}]"));
}

BOOST_AUTO_TEST_CASE(neither_a_sort_nor_an_index_can_name_a_field_twice) {
  insert("{_id: 1}");

  BOOST_TEST(error_from("{find: 'c', sort: {_id: 1, _id: 1}}") == ErrorCode{7472500});
  BOOST_TEST(error_of([&] { create_index("{a: 1, a: -1}"); }) == ErrorCode::BadValue);
}

BOOST_AUTO_TEST_CASE(without_a_limit_the_sort_follows_an_inclusion_as_in_mongodb_with_or_without_an_index) {
  insert("{_id: 1, a: [5, {y: 'z'}]}, {_id: 2, a: {y: 'b'}}");
  const auto first_id = [&](const std::string& options) {
    return at(results("{find: 'c', sort: {a.y: 1}, projection: {a.y: 1}" + options + "}").as_document(), "0._id");
  };

  BOOST_TEST(first_id(", limit: 2") == value("1"));
  BOOST_TEST(first_id("") == value("2"));
  create_index("{a.y: 1}");
  BOOST_TEST(first_id("") == value("2"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(cursors, Queries)

BOOST_AUTO_TEST_CASE(a_cursor_keeps_its_snapshot_until_its_collection_is_dropped) {
  insert("{_id: 1}, {_id: 2}, {_id: 3}");
  const bson::Document first = run("{find: 'c', batchSize: 1}");
  run("{delete: 'c', deletes: [{q: {}, limit: 0}]}");
  BOOST_TEST(at(get_more(first, "{batchSize: 1}"), "cursor.nextBatch") == value("[{_id: 2}]"));

  run("{drop: 'c'}");
  BOOST_TEST(error_of([&] { get_more(first); }) == ErrorCode::QueryPlanKilled);
  BOOST_TEST(instance().cursors.size() == 0);
}

BOOST_AUTO_TEST_CASE(a_batch_is_no_larger_than_a_document_and_loses_none) {
  for (int id = 0; id < 3; ++id) {
    bson::Builder command;
    command.add("insert", "c").open_array("documents").open_document().add("_id", id);
    run(command.add("text", std::string(6 << 20, 'x')).close().close().finish_view());
  }
  const bson::Document first = run("{find: 'c'}");

  BOOST_TEST(at(first, "cursor.firstBatch").as_array().size() == 2);
  BOOST_TEST(at(get_more(first), "cursor.nextBatch.0._id") == value("2"));
}

BOOST_AUTO_TEST_CASE(a_tailable_cursor_follows_inserts_until_the_cap_overtakes_it) {
  run("{create: 'c', capped: true, size: 4096, max: 2}");
  insert("{_id: 1}");
  const bson::Document first = run("{find: 'c', tailable: true, awaitData: true}");
  BOOST_TEST(at(get_more(first, "{maxTimeMS: 1}"), "cursor.nextBatch") == value("[]"));
  insert("{_id: 2}");
  BOOST_TEST(at(get_more(first), "cursor.nextBatch") == value("[{_id: 2}]"));

  insert("{_id: 3}, {_id: 4}, {_id: 5}");
  BOOST_TEST(error_of([&] { get_more(first); }) == ErrorCode::CappedPositionLost);
}

BOOST_AUTO_TEST_CASE(a_transactions_cursor_returns_once_a_document_that_it_gives_more_keys) {
  create_index("{a: 1}");
  insert("{_id: 1, a: 1}, {_id: 2, a: 2}");
  const bson::Document first = run("{find: 'c', filter: {a: {$gte: 0}}, batchSize: 1, " + starting('a', 1) + "}");
  run("{update: 'c', updates: [{q: {_id: 2}, u: {a: [5, 6]}}], " + continuing('a', 1) + "}");

  BOOST_TEST(at(get_more(first, "{" + continuing('a', 1) + "}"), "cursor.nextBatch") == value("[{_id: 2, a: [5, 6]}]"));
}

BOOST_AUTO_TEST_CASE(a_scan_of_a_small_collection_sees_its_own_snapshot_whoever_read_the_ids_before) {
  insert("{_id: 1}");
  run("{insert: 'c', documents: [{_id: 2}], " + starting('a', 1) + "}");
  BOOST_TEST(results("{find: 'c', " + starting('b', 1) + "}") == value("[{_id: 1}]"));
  commit('a', 1);

  BOOST_TEST(find() == value("[{_id: 1}, {_id: 2}]"));
  BOOST_TEST(results("{find: 'c', " + continuing('b', 1) + "}") == value("[{_id: 1}]"));
}

BOOST_AUTO_TEST_CASE(a_transactions_cursor_goes_on_through_a_collection_that_it_has_made_large) {
  insert("{_id: 'first'}, {_id: 'second'}");
  const bson::Document first = run("{find: 'c', batchSize: 1, " + starting('a', 1) + "}");
  for (int id = 0; id < 300; ++id) {
    run("{insert: 'c', documents: [{_id: " + std::to_string(id) + "}], " + continuing('a', 1) + "}");
  }
  const bson::Document rest = get_more(first, "{" + continuing('a', 1) + "}");

  BOOST_TEST(at(rest, "cursor.nextBatch").as_array().size() == 301);
  BOOST_TEST(at(rest, "cursor.nextBatch.300") == value("{_id: 299}"));
}

BOOST_AUTO_TEST_CASE(a_malformed_command_leaves_its_transaction_open_and_a_failed_one_aborts_it) {
  run("{insert: 'c', documents: [{_id: 1}], " + starting('a', 1) + "}");

  BOOST_TEST(error_from("{find: 'c', limit: -1, " + continuing('a', 1) + "}") == ErrorCode::BadValue);
  BOOST_TEST(results("{find: 'c', " + continuing('a', 1) + "}") == value("[{_id: 1}]"));
  BOOST_TEST(error_from("{find: 'c', filter: {$nope: 1}, " + continuing('a', 1) + "}") == ErrorCode::BadValue);
  BOOST_TEST(error_of([&] { commit('a', 1); }) == ErrorCode::NoSuchTransaction);
}

BOOST_AUTO_TEST_CASE(creating_a_collection_that_appeared_after_the_snapshot_conflicts_at_commit) {
  run("{find: 'other', " + starting('a', 1) + "}");
  insert("{_id: 1}");
  run("{insert: 'c', documents: [{_id: 2}], " + continuing('a', 1) + "}");

  BOOST_TEST(error_of([&] { commit('a', 1); }) == ErrorCode::WriteConflict);
  BOOST_TEST(find() == value("[{_id: 1}]"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
