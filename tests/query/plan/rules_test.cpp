#include <fmt/format.h>

#include <map>

#include "query/service/instance.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

// 20,000 messages in 10 boxes, and 20 spans of them.
struct Mail : TemporaryDatabase {
  Mail() {
    for (const char* key : {"{seq: 1}", "{box: 1, seq: 1}", "{labels: 1}", "{note: 1}", "{box: 1, extra.$**: 1}"})
      create_index(key);
    fill(20'000, [](int id, bson::Builder& out) {
      out.add("seq", id).add("box", id % 10).add("plain", id % 7);
      out.open_array("labels").push("inbox").push(id == 7 ? "star" : "old").close();
      out.add("note", id % 2 == 0 ? bson::Value::null() : bson::Value(1));
      out.open_document("extra").add("n", id);
      if (id == 11) out.open_document("rare").close().open_array("none").close();
      out.close();
    });
    fill(20, [](int id, bson::Builder& out) { out.add("lo", id * 90).add("hi", id * 90 + 3); }, "spans");
    run("{create: 'renamed', viewOn: 'c', pipeline: [{$project: {number: '$seq', box: 1}}]}");
    run("{create: 'stacked', viewOn: 'renamed', pipeline: [{$set: {twice: {$multiply: ['$number', 2]}}}]}");
  }

  static void add_up(bson::ValueView explained, std::string_view name, int& total) {
    for (const auto [field, inner] : explained.as_document()) {
      if (field == name) total += inner.as_int32();
      if (inner.is_container() && field != "innerPlans") add_up(inner, name, total);
    }
  }

  // The keys and the documents that a command reads, those of its joins included.
  std::pair<int, int> work_of(const std::string& command) {
    const bson::Document explained = run("{explain: {" + command + "}}");
    std::pair<int, int> work;
    add_up(explained.as_value(), "totalKeysExamined", work.first);
    add_up(explained.as_value(), "totalDocsExamined", work.second);
    return work;
  }
};

std::string pipeline(const std::string& stages, const std::string& on = "c") {
  return fmt::format("aggregate: '{}', cursor: {{}}, pipeline: [{}]", on, stages);
}

std::string joining(const std::string& test, const std::string& rest = "") {
  return pipeline("{$lookup: {from: 'c', let: {lo: '$lo', hi: '$hi'}, as: 'm', pipeline: [{$match: {$expr: " + test +
                      "}}" + rest + "]}}",
                  "spans");
}

struct Shape {
  std::string command;
  int most_keys;
  int most_documents;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(plan_rules)

BOOST_FIXTURE_TEST_CASE(a_selective_query_of_any_shape_reads_little, Mail) {
  const std::string look = "{$lookup: {from: 'spans', localField: 'box', foreignField: '_id', as: 'span'}}";
  std::string many_tests;
  for (int number = 1; number < 1000; ++number) many_tests += fmt::format("{{plain: {{$ne: -{}}}}}, ", number);
  const Shape shapes[] = {
      {pipeline("{$set: {mark: 1}}, {$match: {$and: [" + many_tests + "{_id: 5}]}}"), 1, 1},
      {"find: 'c', filter: {labels: {$all: ['inbox', 'star']}}", 1, 1},
      {"find: 'c', filter: {$expr: {$gt: ['$seq', {$add: ['$$NOW', 1]}]}}", 0, 0},
      {"find: 'c', filter: {$expr: {$or: [{$eq: ['$seq', '$$n']}, {$in: ['$_id', [1, 2]]}]}}, let: {n: 5}", 3, 3},
      {"find: 'c', filter: {box: 3, seq: {$lt: 500, $mod: [20, 3]}}", 50, 25},
      {"find: 'c', filter: {box: 3}, sort: {seq: 1}, skip: 100, limit: 5", 105, 5},
      {"find: 'c', filter: {box: {$lt: 2}, seq: {$lt: 50}}, projection: {seq: 1, box: 1, _id: 0}", 12, 0},
      {"find: 'c', filter: {box: 1, extra.rare: {$exists: true}}", 1, 1},
      {"find: 'c', filter: {box: 1, extra.none: []}", 1, 1},
      {"find: 'c', filter: {box: 1, extra.n: {$gt: 5000, $lt: 5020}}", 2, 2},
      {"find: 'stacked', filter: {number: 5, twice: 10}", 1, 1},
      {"count: 'renamed', query: {number: {$lt: 30}}", 30, 0},
      {"distinct: 'c', key: 'box', query: {box: {$gt: 2}}", 7, 0},
      {"distinct: 'c', key: 'labels'", 3, 3},
      {"distinct: 'c', key: 'note'", 2, 0},
      {"delete: 'c', deletes: [{q: {$expr: {$lt: ['$seq', 4]}}, limit: 0}]", 4, 4},
      {pipeline("{$sort: {box: 1, seq: 1}}, {$group: {_id: '$box', last: {$last: '$$ROOT'}}}"), 10, 10},
      {pipeline("{$group: {_id: '$box', top: {$top: {sortBy: {seq: -1}, output: '$seq'}}}}"), 10, 0},
      {pipeline("{$group: {_id: '$box', n: {$sum: 1}}}"), 20'000, 0},
      {pipeline("{$group: {_id: '$seq', n: {$push: '$plain'}}}, {$match: {_id: 5}}"), 1, 1},
      {pipeline("{$sample: {size: 10}}"), 0, 10},
      {pipeline("{$set: {mark: 1}}, {$unwind: '$labels'}, {$match: {mark: 1, labels: 'old', seq: 5}}"), 1, 1},
      {pipeline("{$setWindowFields: {partitionBy: '$seq', output: {n: {$sum: 1}}}}, {$match: {seq: 5}}"), 1, 1},
      {pipeline("{$unionWith: 'c'}, {$match: {_id: 5}}", "spans"), 2, 2},
      {pipeline(look + ", {$sort: {seq: -1}}, {$skip: 10}, {$limit: 10}"), 30, 30},
      {pipeline("{$lookup: {from: 'c', localField: '_id', foreignField: 'box', as: 'm'}}, {$unwind: '$m'}, {$match: "
                "{m.seq: {$lt: 20}}}",
                "spans"),
       40, 40},
      {joining("{$and: [{$gte: ['$seq', '$$lo']}, {$lt: ['$seq', '$$hi']}]}"), 60, 80},
      {joining("{$lte: ['$seq', '$$lo']}", ", {$sort: {seq: -1}}, {$limit: 1}"), 20, 40},
  };
  for (const Shape& shape : shapes) {
    BOOST_TEST_INFO_SCOPE(shape.command);
    const auto [keys, documents] = work_of(shape.command);
    BOOST_TEST(keys <= shape.most_keys);
    BOOST_TEST(documents <= shape.most_documents);
  }

  // A scan takes the place of an index only where that is wide.
  const auto source_of = [&](const std::string& range) {
    return at(run("{explain: {count: 'c', query: {plain: 1, seq: " + range + "}}}"),
              "queryPlanner.winningPlan.inputStage.stage");
  };
  BOOST_TEST(source_of("{$gt: 100}") == value("'COLLSCAN'"));
  BOOST_TEST(source_of("{$lt: 2000}") == value("'FETCH'"));
}

BOOST_FIXTURE_TEST_CASE(a_rule_may_remove_an_error_but_adds_none, TemporaryDatabase) {
  run("{insert: 'c', documents: [{_id: 1, d: 2, list: [1]}, {_id: 2, d: 0, list: []}]}");
  const auto count_of = [&](const std::string& stages) {
    return results('{' + pipeline(stages) + '}').as_array().size();
  };
  const std::string divides = "{$match: {$expr: {$gt: [{$divide: [1, '$d']}, 0]}}}";

  BOOST_TEST(count_of("{$set: {r: {$divide: [1, '$d']}}}, {$match: {_id: 1, r: 0.5}}") == 1U);
  BOOST_TEST(count_of("{$unwind: '$list'}, " + divides) == 1U);
  BOOST_TEST(count_of("{$set: {e: {$abs: '$d'}}}, {$match: {e: 2}}, " + divides) == 1U);
  BOOST_TEST(count_of(divides + ", {$unwind: '$list'}, {$limit: 1}") == 1U);
  BOOST_TEST(count_of("{$match: {$expr: {$and: [{$lt: ['$d', 0]}, {$divide: ['$$NOW', 0]}]}}}") == 0U);
}

BOOST_FIXTURE_TEST_CASE(a_covered_query_gives_the_types_and_the_order_that_the_document_has, TemporaryDatabase) {
  create_index("{a: 1, b.c: -1, d: 1}", "unique: true");
  const std::string covered = "find: 'c', filter: {a: {$gte: 0}}, projection: {a: 1, b.c: 1, d: 1, _id: 0}";
  insert("{_id: 1}");
  for (const char* fields :
       {"{a: 1, b: {c: 'x'}, d: null}", "{a: 1.0, b: {c: 'x'}, d: null}", "{b: {c: 'x'}, a: 1.0, d: null}",
        "{b: {c: {$symbol: 'x'}}, a: 1L}", "{d: Date(-5), a: 9007199254740993L}"}) {
    update("{_id: 1}", fields);
    BOOST_TEST(results('{' + covered + '}') == value(fmt::format("[{}]", fields)));
    BOOST_TEST(at(run("{explain: {" + covered + "}}"), "executionStats.totalDocsExamined") == value("0"));
  }
  for (const char* fields : {"{a: 1.00D}", "{a: -0.0}", "{a: 1, b: {}}", "{a: 1, d: {e: 1.0}}"}) {
    update("{_id: 1}", fields);
    BOOST_TEST(results('{' + covered + '}') == value(fmt::format("[{}]", fields)));
  }
}

BOOST_FIXTURE_TEST_CASE(a_compound_key_is_looked_up_only_while_the_index_has_no_arrays, TemporaryDatabase) {
  create_index("{a.x: 1, a.y: -1}", "unique: true");
  const std::string find_one = "{find: 'c', filter: {a.y: 2, a.x: 1, b: null}, limit: 1}";
  insert("{_id: 1, a: {x: 1.0, y: 2}}");
  BOOST_TEST(results(find_one) == value("[{_id: 1, a: {x: 1.0, y: 2}}]"));
  BOOST_TEST(at(run("{explain: " + find_one + "}"), "queryPlanner.winningPlan.stage") == value("'EXPRESS_IXSCAN'"));

  update("{_id: 1}", "{$set: {b: 1}}");
  BOOST_TEST(results(find_one) == value("[]"));

  update("{_id: 1}", "{a: [{x: 1}, {y: 2}]}");
  BOOST_TEST(results(find_one) == value("[{_id: 1, a: [{x: 1}, {y: 2}]}]"));
}

// Of the 100 documents that are left, one follows a gap of 100 ids.
BOOST_FIXTURE_TEST_CASE(a_sample_does_not_favour_the_document_after_a_gap, TemporaryDatabase) {
  fill(200, [](int /*id*/, bson::Builder& /*out*/) {});
  run("{delete: 'c', deletes: [{q: {_id: {$gte: 50, $lt: 150}}, limit: 0}]}");
  const std::string sample = pipeline("{$sample: {size: 5}}");
  BOOST_TEST(at(run("{explain: {" + sample + "}}"), "executionStats.totalDocsExamined") == value("5"));

  std::map<int, int> draws;
  for (int round = 0; round < 2000; ++round) {
    const bson::Value drawn = results('{' + sample + '}');
    for (const bson::ValueView one : drawn.as_array()) ++draws[one.as_document()["_id"].as_int32()];
  }
  // 100 draws are expected of each, give or take 10.
  BOOST_TEST(draws.size() == 100U);
  for (const auto& [id, count] : draws)
    BOOST_TEST((count > 30 && count < 180), id << " was drawn " << count << " times");
}

BOOST_FIXTURE_TEST_CASE(explain_gives_the_figures_of_each_stage_that_ran, Mail) {
  const bson::Document explained = run(
      "{explain: {" + pipeline("{$unwind: '$labels'}, {$match: {seq: {$lt: 9}, plain: 1, labels: 'inbox'}}") + "}}");
  const auto of_search = [&](const std::string& path) {
    return at(explained, "stages.0.$cursor.executionStats.executionStages." + path);
  };

  BOOST_TEST(of_search("filter") == value("{plain: {$eq: 1}}"));
  BOOST_TEST(of_search("docsExamined") == value("9"));
  BOOST_TEST(of_search("nReturned") == value("2"));
  BOOST_TEST(of_search("inputStage.keysExamined") == value("9"));
  BOOST_TEST(at(explained, "stages.1.nReturned") == value("4"));
  BOOST_TEST(at(explained, "stages.2.$match") == value("{labels: {$eq: 'inbox'}}"));
  BOOST_TEST(at(explained, "stages.2.nReturned") == value("2"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
