#include <fmt/format.h>

#include "query/service/instance.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

struct Inspected : TemporaryDatabase {
  bson::Value piped(std::string_view stages, std::string_view source = "'c'") {
    return results(fmt::format("{{aggregate: {}, pipeline: [{}], cursor: {{}}}}", source, stages));
  }

  // The first batch that a new stream on the database gives after `changes`, through the further `stages`.
  template <class Changes>
  bson::Value events_of(std::string_view options, std::string_view stages, Changes changes) {
    const bson::Document opened =
        run(fmt::format("{{aggregate: 1, pipeline: [{{$changeStream: {}}}, {}], cursor: {{}}}}", options, stages));
    changes();
    return at(run(fmt::format("{{getMore: {}L, collection: '$cmd.aggregate', maxTimeMS: 1}}",
                              at(opened, "cursor.id").as_int64())),
              "cursor.nextBatch");
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(inspection, Inspected)

BOOST_AUTO_TEST_CASE(each_index_counts_the_queries_that_used_it) {
  run("{createIndexes: 'c', indexes: [{key: {a: 1}, name: 'a'}, {key: {b: 1}, name: 'b'}]}");
  fill(500, [](int id, bson::Builder& fields) { fields.add("a", id).add("b", 1); });
  find("{a: 5}");
  find("{a: 6, b: 1}");
  find("{_id: 1}");

  BOOST_TEST(piped("{$indexStats: {}}, {$sort: {name: 1}}, {$project: {name: 1, n: '$accesses.ops'}}") ==
             value("[{name: '_id_', n: 1L}, {name: 'a', n: 2L}, {name: 'b', n: 0L}]"));
}

BOOST_AUTO_TEST_CASE(top_and_the_latencies_count_the_operations_on_each_collection) {
  insert("{_id: 1}");
  insert("{_id: 2}");
  find();

  const bson::Document top = run("{top: 1, $db: 'admin'}");
  const bson::DocumentView totals = top["totals"].as_document()["test.c"].as_document();
  BOOST_TEST(at(totals, "insert.count") == value("2L"));
  BOOST_TEST(at(totals, "queries.count") == value("1L"));
  BOOST_TEST(
      piped("{$collStats: {latencyStats: {}, count: {}}}, {$project: {w: '$latencyStats.writes.ops', count: 1}}") ==
      value("[{count: 2, w: 2L}]"));
}

BOOST_AUTO_TEST_CASE(the_profiler_records_its_database_only_while_it_is_on) {
  fill(3, [](int id, bson::Builder& fields) { fields.add("a", id); });
  run("{profile: 2}");
  find("{a: {$gt: 0}}");
  run("{find: 'c', $db: 'other'}");
  update("{a: 0}", "{$set: {b: 1}}");
  BOOST_TEST(run("{profile: 0}")["was"] == value("2"));
  find();

  BOOST_TEST(results("{find: 'system.profile', filter: {ns: 'test.c'}, projection: {_id: 0, op: 1, nreturned: 1, "
                     "nModified: 1, planSummary: 1}, limit: 1}") ==
             value("[{op: 'query', nreturned: 2, planSummary: 'COLLSCAN'}]"));
  BOOST_TEST(run("{count: 'system.profile', query: {ns: 'test.c'}}")["n"] == value("2"));
  BOOST_TEST(error_from("{insert: 'system.profile', documents: [{}]}") == ErrorCode::InvalidNamespace);
}

BOOST_AUTO_TEST_CASE(the_profiler_tells_an_upsert_from_a_match) {
  run("{profile: 2}");
  run("{update: 'c', updates: [{q: {_id: 1}, u: {$set: {a: 1}}, upsert: true}]}");
  BOOST_TEST(results("{find: 'system.profile', projection: {_id: 0, nMatched: 1, nUpserted: 1}}") ==
             value("[{nMatched: 0, nUpserted: 1}]"));
}

BOOST_AUTO_TEST_CASE(system_views_shows_the_definitions_of_views) {
  run("{create: 'v', viewOn: 'c', pipeline: [{$limit: 1}]}");
  BOOST_TEST(results("{find: 'system.views'}") == value("[{_id: 'test.v', viewOn: 'c', pipeline: [{$limit: 1}]}]"));
}

BOOST_AUTO_TEST_CASE(sizes_and_hashes_follow_the_documents) {
  run("{insert: 'c', documents: [{_id: 2}, {_id: 1}]}");
  run("{insert: 'd', documents: [{_id: 1}, {_id: 2}]}");
  const bson::Document hashes = run("{dbHash: 1}");
  BOOST_TEST(at(hashes, "collections.c") == at(hashes, "collections.d"));
  insert("{_id: 3}");
  BOOST_TEST(!(at(run("{dbHash: 1}"), "collections.c") == at(hashes, "collections.c")));
  BOOST_TEST(run("{dataSize: 'test.c', keyPattern: {_id: 1}, min: {_id: 2}, max: {_id: 9}}")["size"] == value("28L"));

  run("{insert: 'fs.chunks', documents: [{files_id: 1, n: 1, data: {$binary: {base64: 'Yw==', subType: '00'}}}, "
      "{files_id: 1, n: 0, data: {$binary: {base64: 'YWI=', subType: '00'}}}]}");
  BOOST_TEST(run("{filemd5: 1, root: 'fs'}")["md5"] == value("'900150983cd24fb0d6963f7d28e17f72'"));
}

BOOST_AUTO_TEST_CASE(only_a_stream_that_asks_for_them_shows_changes_to_definitions) {
  const auto define = [&] {
    run("{create: 'c'}");
    run("{createIndexes: 'c', indexes: [{key: {a: 1}, name: 'a'}]}");
    run("{collMod: 'c', validationLevel: 'off'}");
    run("{dropIndexes: 'c', index: 'a'}");
    run("{drop: 'c'}");
  };
  const auto kinds_with = [&](std::string_view options) {
    std::string found;
    for (const bson::Value events = events_of(options, "{$match: {}}", define);
         const bson::ValueView event : events.as_array()) {
      found.append(event.as_document()["operationType"].as_string()).push_back(' ');
    }
    return found;
  };
  BOOST_TEST(kinds_with("{}") == "drop ");
  BOOST_TEST(kinds_with("{showExpandedEvents: true}") == "create createIndexes modify dropIndexes drop ");
}

BOOST_AUTO_TEST_CASE(an_event_that_is_too_large_comes_in_fragments) {
  run("{create: 'c', changeStreamPreAndPostImages: {enabled: true}}");
  fill(1, [](int /*id*/, bson::Builder& fields) { fields.add("pad", std::string(9 << 20, 'x')); });
  const bson::Value events = events_of("{fullDocument: 'required', fullDocumentBeforeChange: 'required'}",
                                       "{$changeStreamSplitLargeEvent: {}}", [&] { update("{}", "{$set: {a: 1}}"); });

  BOOST_TEST(at(events.as_document(), "0.splitEvent") == value("{fragment: 1, of: 2}"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
