#include <fmt/format.h>

#include "query/access/bounds/leaf_bounds.h"
#include "tests/query/plan/random_queries.h"
#include "tests/support/random_values.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

// 100,000 members of 100 guilds.
struct Members : TemporaryDatabase {
  Members() {
    for (const char* key : {"{guild: 1, xp: -1}", "{name: 1}", "{tags: 1}", "{pets.kind: 1, pets.age: 1}",
                            "{parity: 1}", "{code: 'hashed'}", "{extra.$**: 1}"}) {
      create_index(key);
    }
    create_index("{rare: 1}", "sparse: true");
    create_index("{xp: 1}", "partialFilterExpression: {guild: {$gte: 98}}");
    fill(100'000, [](int id, bson::Builder& out) {
      out.add("guild", id % 100)
          .add("xp", id)
          .add("name", fmt::format("n{:05}", id))
          .add("parity", id % 2)
          .add("code", id);
      out.open_array("tags").push(id).push(id + 1).close();
      out.open_array("pets").open_document().add("kind", id % 10).add("age", id).close().close();
      out.open_document("extra").add(id % 2 == 0 ? "even" : "odd", id).close();
      if (id % 10'000 == 0) out.add("rare", true);
    });
  }

  bson::Document statistics(const std::string& command) {
    return at(run("{explain: " + command + "}"), "executionStats").to_document();
  }
};

struct Work {
  const char* find;
  int returned;
  int most_keys;  // A scan meets one key outside each range that it skips from.
  int documents;
};

constexpr Work selective_queries[] = {
    {"filter: {_id: 5}", 1, 1, 1},
    {"filter: {_id: {$in: [5, 7, -1]}}", 2, 2, 2},
    {"filter: {_id: {$gte: 10, $lt: 20}}", 10, 10, 10},
    {"filter: {guild: 7, xp: {$gt: 99000}}", 10, 10, 10},
    {"filter: {guild: {$in: [1, 50]}, xp: {$lt: 500}}", 10, 13, 10},
    {"filter: {guild: {$lt: 3}, xp: 50001}", 1, 7, 1},
    {"filter: {guild: 7}, sort: {xp: -1}, limit: 20", 20, 20, 20},
    {"filter: {guild: 7}, sort: {xp: 1}, limit: 20", 20, 20, 20},
    {"filter: {guild: {$in: [1, 2, 3]}}, sort: {xp: -1}, limit: 20", 20, 22, 20},
    {"sort: {name: -1}, limit: 5", 5, 5, 5},
    {"filter: {name: {$regex: '^n0123'}}", 10, 11, 10},
    {"filter: {$or: [{name: 'n00001'}, {_id: 2}, {tags: 500}]}", 4, 4, 4},
    {"filter: {tags: {$elemMatch: {$gte: 100, $lt: 102}}}", 3, 4, 3},
    {"filter: {pets: {$elemMatch: {kind: 3, age: {$lt: 50}}}}", 5, 5, 5},
    {"filter: {code: 77}", 1, 1, 1},
    {"filter: {extra.odd: {$lt: 10}}", 5, 5, 5},
    {"filter: {rare: {$exists: true}}", 10, 10, 10},
    {"filter: {guild: {$gt: 97}, xp: {$in: [98, 199]}}", 2, 6, 2},
    {"filter: {$expr: {$eq: ['$name', 'n00042']}}", 1, 1, 1},
    // Between several indexes.
    {"filter: {parity: 1, name: {$gte: 'n00001', $lte: 'n00001'}}", 1, 1, 1},
    {"filter: {parity: 0, _id: {$lt: 1}}", 1, 1, 1},
    {"filter: {tags: 70000}, sort: {name: 1}, limit: 1", 1, 2, 2},
    {"filter: {parity: 0}, sort: {name: 1}, limit: 3", 3, 5, 5},
};

}  // namespace

BOOST_AUTO_TEST_SUITE(planner)

BOOST_FIXTURE_TEST_CASE(selective_queries_touch_only_what_they_return, Members) {
  for (const Work& work : selective_queries) {
    BOOST_TEST_INFO_SCOPE(work.find);
    const bson::Document done = statistics(fmt::format("{{find: 'c', {}}}", work.find));
    BOOST_TEST(done["nReturned"].as_int32() == work.returned);
    BOOST_TEST(done["totalKeysExamined"].as_int32() <= work.most_keys);
    BOOST_TEST(done["totalDocsExamined"].as_int32() == work.documents);
  }

  const bson::Document counted = statistics("{count: 'c', query: {guild: 7}}");
  BOOST_TEST(counted["totalKeysExamined"] == value("1000"));
  BOOST_TEST(counted["totalDocsExamined"] == value("0"));
  const bson::Document counted_all = statistics("{count: 'c'}");
  BOOST_TEST(counted_all["totalKeysExamined"].as_int32() + counted_all["totalDocsExamined"].as_int32() == 0);
  BOOST_TEST(statistics("{update: 'c', updates: [{q: {name: 'n00007'}, u: {}}]}")["totalDocsExamined"] == value("1"));
}

BOOST_FIXTURE_TEST_CASE(explain_shows_mongodbs_stages, TemporaryDatabase) {
  create_index("{a: -1}");
  const auto winning = [&](const std::string& options, const std::string& path) {
    return at(run("{explain: {find: 'c', " + options + "}}"), "queryPlanner.winningPlan." + path);
  };

  BOOST_TEST(winning("filter: {b: 1}", "stage") == value("'COLLSCAN'"));
  BOOST_TEST(winning("filter: {a: {$gt: 5}}", "inputStage.stage") == value("'IXSCAN'"));
  BOOST_TEST(winning("filter: {a: {$gt: 5}}", "inputStage.indexBounds") == value("{a: ['[inf.0, 5)']}"));
  BOOST_TEST(winning("sort: {b: 1}, limit: 3", "inputStage.limitAmount") == value("3"));
}

BOOST_AUTO_TEST_CASE(an_index_never_changes_an_answer) {
  TemporaryDatabase store;
  const std::pair<const char*, const char*> indexes[] = {
      {"{a: 1}", ""},
      {"{a.x: -1, a.y: 1}", ""},
      {"{a.y: 1}", "sparse: true"},
      {"{b: -1, a: 1}", ""},
      {"{b: 1, _id: 1}", "unique: true"},
      {"{a.0: 1}", ""},
      {"{$**: 1}", ""},
      {"{b: 1, a.$**: 1}", ""},
      {"{$**: 1}", "wildcardProjection: {a.y: 0}"},
      {"{b: 'hashed'}", ""},
      {"{a.x: 1}", "partialFilterExpression: {b: {$gte: 2}}"},
      {"{a: -1}", "collation: {locale: 'en', strength: 1}"},
  };
  for (std::uint64_t seed = 0; seed < 4 * std::size(indexes); ++seed) {
    RandomQueries random(seed);
    const auto [key, options] = indexes[seed / 4];
    store.run("{drop: 'c'}");
    store.fill(30, [&](int /*id*/, bson::Builder& out) {
      if (random.path() != "b") out.add("a", value(random.any_value()));
      if (random.path() != "b") out.add("b", value(random.any_value(0)));
    });
    store.create_index(key, options);
    for (int round = 0; round < 100; ++round) {
      const std::string filter = random.filter();
      const std::string find =
          fmt::format("{{find: 'c', filter: {}, sort: {{{}: {}, _id: 1}}", filter, random.path(), random.direction());
      BOOST_TEST_INFO_SCOPE("index " << key << ", seed " << seed << ": " << find);
      const bson::Value scanned = store.results(find + ", hint: {$natural: 1}}");
      BOOST_REQUIRE_EQUAL(store.results(find + "}"), scanned);
      BOOST_REQUIRE_EQUAL(store.run("{count: 'c', query: " + filter + "}")["n"].as_int32(), scanned.as_array().size());
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_dropped_index_is_still_multikey_for_the_snapshots_that_have_it, TemporaryDatabase) {
  create_index("{a: 1}");
  run("{find: 'other', " + starting('a', 1) + "}");
  insert("{_id: 1, a: [1, 9]}");
  run("{find: 'other', " + starting('b', 1) + "}");
  run("{dropIndexes: 'c', index: '*'}");

  BOOST_TEST(results("{find: 'c', " + continuing('a', 1) + "}") == value("[]"));
  BOOST_TEST(results("{find: 'c', filter: {a: {$lt: 50}}, " + continuing('b', 1) + "}") ==
             value("[{_id: 1, a: [1, 9]}]"));
}

BOOST_FIXTURE_TEST_CASE(the_size_of_a_plan_follows_the_size_of_its_filter, TemporaryDatabase) {
  create_index("{a: 1, b: 1}");
  std::string values = "0";
  std::string branches = "{a: 0, c: 0}";
  std::string exclusions = "{a: {$ne: 0}}";
  for (int number = 1; number < 300; ++number) {
    values += fmt::format(", {}", number);
    branches += fmt::format(", {{a: {0}, c: {0}}}", number);
    exclusions += fmt::format(", {{a: {{$ne: {}}}}}", number);
  }
  const auto size_of_plans = [&](const std::string& filter) {
    return run("{explain: {find: 'c', filter: " + filter + "}, verbosity: 'queryPlanner'}").bytes().size();
  };
  insert("{_id: 1, a: 299}, {_id: 2, a: 300}");

  BOOST_TEST(size_of_plans("{b: {$in: [" + values + "]}, $or: [" + branches + "]}") < 200'000);
  BOOST_TEST(find("{$and: [" + exclusions + "]}") == value("[{_id: 2, a: 300}]"));
}

BOOST_AUTO_TEST_CASE(a_regular_expression_gives_only_the_prefix_that_every_match_has) {
  const auto prefix = [](const char* pattern, const char* options = "") {
    return query::literal_prefix({pattern, options});
  };
  BOOST_TEST(prefix("^ab.c") == "ab");
  BOOST_TEST(prefix("^a\\.b+") == "a.b");
  BOOST_TEST(prefix("^aé*") == "a");
  BOOST_TEST(prefix("^ab(?#note)?") == "a");
  BOOST_TEST(prefix("\\Aab", "m") == "ab");
  BOOST_TEST(prefix("^ab", "m") + prefix("^ab", "i") + prefix("^a|b") + prefix("ab") == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
