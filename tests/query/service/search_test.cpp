// What the recorded cases cannot show of text and geospatial indexes: transactions, builds, limits and how much is
// read.

#include <fmt/format.h>
#include <cmath>
#include <numbers>

#include "query/lang/geo/geometry.h"
#include "query/lang/text/search.h"
#include "query/service/instance.h"
#include "tests/support/paused_thread.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

struct Searched : TemporaryDatabase {
  void create_both_indexes() {
    run("{createIndexes: 'c', indexes: [{key: {t: 'text'}, name: 'words'}, {key: {g: '2dsphere'}, name: 'places'}]}");
  }

  bson::Value ids(std::string_view filter, const std::string& session = "comment: ''") {
    return results(fmt::format("{{find: 'c', filter: {}, projection: {{_id: 1}}, {}}}", filter, session));
  }

  // The query is {find: 'c', ...} with these fields.
  std::int64_t examined(std::string_view what, std::string_view fields) {
    return run(fmt::format("{{explain: {{find: 'c', {}}}}}", fields))["executionStats"]
        .as_document()[what]
        .as_integer();
  }

  void insert_ring(std::size_t vertices, double least_radius) {
    bson::Builder command;
    command.add("insert", "c").open_array("documents").open_document().open_document("g").add("type", "Polygon");
    command.open_array("coordinates").open_array();
    for (std::size_t at = 0; at < vertices; ++at) {
      const double angle =
          2 * std::numbers::pi * static_cast<double>(at % (vertices - 1)) / static_cast<double>(vertices - 1);
      const double radius = at % 2 == 0 || at + 1 == vertices ? 10 : least_radius;
      command.open_array().push(radius * std::cos(angle)).push(radius * std::sin(angle)).close();
    }
    run(command.close().close().close().close().close().finish());
  }

  static constexpr std::string_view tea = "{$text: {$search: 'tea'}}";
  static constexpr std::string_view nearby = "{g: {$nearSphere: [1, 1], $maxDistance: 0.01}}";
  static constexpr std::string_view inside = "{g: {$geoWithin: {$centerSphere: [[1, 1], 0.01]}}}";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(searches, Searched)

BOOST_AUTO_TEST_CASE(a_transaction_finds_its_own_writes_and_others_do_not) {
  create_both_indexes();
  insert("{_id: 1, t: 'tea', g: [1, 1]}, {_id: 2, t: 'cake', g: [50, 50]}");
  run("{update: 'c', updates: [{q: {_id: 2}, u: {t: 'green teas', g: [1, 1.1]}}], " + starting('a', 1) + "}");
  run("{delete: 'c', deletes: [{q: {_id: 1}, limit: 1}], " + continuing('a', 1) + "}");

  for (const std::string_view filter : {tea, nearby, inside}) {
    BOOST_TEST(ids(filter, continuing('a', 1)) == value("[{_id: 2}]"), filter);
    BOOST_TEST(ids(filter) == value("[{_id: 1}]"), filter);
  }
  commit('a', 1);
  reopen();
  for (const std::string_view filter : {tea, nearby, inside}) BOOST_TEST(ids(filter) == value("[{_id: 2}]"), filter);
}

BOOST_AUTO_TEST_CASE(a_cursor_passes_over_what_its_transaction_has_changed_since_the_last_batch) {
  create_both_indexes();
  fill(4, [](int id, bson::Builder& out) { out.add("t", "tea").open_array("g").push(1).push(1 + id * 0.01).close(); });
  int number = 0;
  for (const std::string_view filter : {tea, nearby}) {
    const bson::Document first = run(fmt::format("{{find: 'c', filter: {}, projection: {{_id: 1}}, batchSize: 1, {}}}",
                                                 filter, starting('a', ++number)));
    run("{delete: 'c', deletes: [{q: {_id: 1}, limit: 1}], " + continuing('a', number) + "}");
    run("{update: 'c', updates: [{q: {_id: 2}, u: {t: 'cake', g: [50, 50]}}], " + continuing('a', number) + "}");

    const bson::Document rest = run(fmt::format("{{getMore: {}L, collection: 'c', {}}}",
                                                at(first, "cursor.id").as_int64(), continuing('a', number)));
    BOOST_TEST(at(rest, "cursor.nextBatch") == value("[{_id: 3}]"), filter);
  }
}

BOOST_AUTO_TEST_CASE(writes_during_a_build_reach_both_indexes) {
  insert("{_id: 1, t: 'tea', g: [1, 1]}, {_id: 2, t: 'cake', g: [50, 50]}");
  PausedThread build(PausePoint::IndexLoaded, [&] { create_both_indexes(); });

  update("{_id: 1}", "{t: 'cake', g: [50, 50]}");
  insert("{_id: 3, t: 'Teas', g: {type: 'LineString', coordinates: [[1, 1], [1, 1.1]]}}");
  build.finish();

  for (const std::string_view filter : {tea, nearby, inside}) BOOST_TEST(ids(filter) == value("[{_id: 3}]"), filter);
  BOOST_TEST(run("{validate: 'c'}")["errors"] == value("[]"));
}

BOOST_AUTO_TEST_CASE(validate_notices_a_lost_entry) {
  create_both_indexes();
  insert("{t: 'tea', g: [1, 1]}");
  txn::Transaction eraser(instance().engine);
  const query::CollectionPtr collection = instance().catalog.require(eraser, {"test", "c"});
  for (const query::Index& index : std::span(collection->indexes).subspan(1)) {
    txn::Scan entries = eraser.scan(storage::KeyRange::with_prefix(index.prefix()));
    BOOST_REQUIRE(entries.next());
    eraser.write_untracked(std::string(entries.key()), nullptr);
  }
  eraser.commit();

  BOOST_TEST(run("{validate: 'c'}")["errors"].as_array().size() == 2U);
}

BOOST_AUTO_TEST_CASE(a_text_index_of_other_stemmers_is_built_again_when_the_store_opens) {
  create_both_indexes();
  insert("{_id: 1, t: 'tea'}");
  const auto text_index = [&] {
    txn::Transaction reader(instance().engine);
    return instance().catalog.require(reader, {"test", "c"})->indexes[1];
  };
  const std::uint64_t id = text_index().id();
  reopen();
  BOOST_TEST(text_index().id() == id);

  txn::run_plain(instance().engine, instance().shutdown, [&](txn::Transaction& writer) {
    query::Collection collection = *instance().catalog.require(writer, {"test", "c"});
    query::IndexSpec spec = collection.indexes[1].spec();
    spec.term_version = "another";
    collection.respecify(collection.indexes[1], spec);
    instance().catalog.store(writer, collection);
  });
  reopen_to_read();
  BOOST_TEST(find() == value("[{_id: 1, t: 'tea'}]"));
  BOOST_TEST(error_of([&] { ids(tea); }) == ErrorCode::IllegalOperation);
  reopen();

  BOOST_TEST(text_index().id() != id);
  BOOST_TEST(text_index().spec().term_version == query::text::term_version());
  BOOST_TEST(ids(tea) == value("[{_id: 1}]"));
}

BOOST_AUTO_TEST_CASE(searches_read_little_more_than_they_give) {
  create_both_indexes();
  fill(10'000, [](int id, bson::Builder& out) {
    const int row = id / 100;
    out.add("t", id % 1000 == 999 ? "tea" : "tea cake").open_array("g").push(id % 100 * 0.02).push(row * 0.02).close();
  });
  const std::string nearest = "filter: {g: {$nearSphere: [1, 1], $minDistance: 0.001}}, limit: 5";
  const std::string best = fmt::format("filter: {}, sort: {{s: {{$meta: 'textScore'}}}}, limit: 5", tea);

  BOOST_TEST(examined("totalDocsExamined", nearest) == 5);
  BOOST_TEST(examined("totalKeysExamined", nearest) < 1000);
  BOOST_TEST(examined("totalDocsExamined", "filter: {g: {$geoWithin: {$box: [[0.99, 0.99], [1.05, 1.05]]}}}") == 9);
  BOOST_TEST(examined("totalKeysExamined", fmt::format("filter: {}, limit: 5", tea)) < 10);
  BOOST_TEST(examined("totalDocsExamined", best) == 5);
  BOOST_TEST(at(run("{find: 'c', " + best + "}"), "cursor.firstBatch.4._id") == value("4999"));
}

BOOST_AUTO_TEST_CASE(a_bad_shape_is_explained_and_nothing_is_written) {
  create_both_indexes();
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"[[0, 0], [2, 2], [2, 0], [0, 2], [0, 0]]", "edges of a polygon cross near [1, "},
      {"[[0, 0], [2, 0], [1, 1], [2, 2], [0, 2], [1, 1], [0, 0]]", "passes a vertex twice near [1, 1]"},
      {"[[0, 0], [2, 0], [2, 2]]", "must end with the position that it starts with"},
      {"[[0, 0], [2, 0], [2, 95], [0, 0]]", "[2, 95] is not a longitude"},
      {"[[0, 0], [9, 0], [9, 9], [0, 0]], [[0, 0], [9, 0], [5, 1], [0, 0]]", "share an edge"},
      {"[[0, 0], [9, 0], [9, 9], [0, 0]], [[0, 5], [1, 5], [1, 6], [0, 5]]", "hole lies outside"},
      {"[[0, 0], [9, 0], [9, 9], [0, 0]], [[2, 1], [8, 1], [8, 7], [2, 1]], [[6, 2], [7, 2], [7, 3], [6, 2]]",
       "hole lies inside another"}};
  for (const auto& [rings, reason] : cases) {
    const bson::Document reply = reply_to(document(
        fmt::format("{{insert: 'c', documents: [{{t: 'tea', g: {{type: 'Polygon', coordinates: [{}]}}}}]}}", rings)));
    BOOST_TEST(at(reply, "writeErrors.0.code") == value("16755"));
    BOOST_TEST(at(reply, "writeErrors.0.errmsg").as_string().find(reason) != std::string_view::npos, reply);
  }
  BOOST_TEST(count_keys(txn::KeySpace::Data) == 0);
}

BOOST_AUTO_TEST_CASE(shapes_and_searches_past_their_limits_are_refused) {
  create_both_indexes();
  insert_ring(20'001, 9.9);
  BOOST_TEST(find("{g: {$geoIntersects: {$geometry: [0.5, 0.5]}}}").as_array().size() == 1U);
  BOOST_TEST(error_of([&] { insert_ring(query::geo::max_vertices + 1, 10); }) == ErrorCode::Overflow);

  std::string words;
  for (std::size_t at = 0; at < query::text::Search::max_terms; ++at) words += fmt::format("w{} ", at);
  BOOST_TEST(find("{$text: {$search: '" + words + "'}}") == value("[]"));
  BOOST_TEST(error_of([&] { find("{$text: {$search: '" + words + "tea'}}"); }) == ErrorCode::BadValue);
}

BOOST_AUTO_TEST_CASE(metadata_follows_its_row_through_a_pipeline) {
  create_both_indexes();
  create_index("{n: 1}");
  insert("{_id: 1, t: 'tea time', n: 5, g: [0, 0]}, {_id: 2, t: 'green tea tea', n: 4, g: [0, 1]}");
  const auto through = [&](std::string_view stages) {
    return results(fmt::format("{{aggregate: 'c', cursor: {{}}, pipeline: [{}]}}", stages));
  };

  BOOST_TEST(through("{$match: {$text: {$search: 'tea'}}}, {$setWindowFields: {sortBy: {s: {$meta: 'textScore'}}, "
                     "output: {r: {$rank: {}}, "
                     "top: {$max: {$meta: 'textScore'}}}}}, {$project: {r: 1, top: 1, s: {$meta: 'textScore'}}}") ==
             value("[{_id: 2, r: 1, top: 1.25, s: 1.25}, {_id: 1, r: 2, top: 1.25, s: 0.75}]"));
  BOOST_TEST(through("{$match: {n: 4}}, {$sort: {n: 1}}, {$project: {r: {$meta: 'recordId'}, k: {$meta: 'indexKey'}, "
                     "s: {$meta: 'sortKey'}}}") == value("[{_id: 2, r: 2L, k: {n: 4}, s: [4]}]"));
  BOOST_TEST(through("{$lookup: {from: 'c', let: {p: '$g', id: '$_id'}, as: 'j', pipeline: [{$geoNear: {near: '$$p', "
                     "spherical: true, "
                     "distanceField: 'd'}}, {$match: {$expr: {$ne: ['$_id', '$$id']}}}, {$limit: 1}]}}, {$project: {j: "
                     "'$j._id'}}") == value("[{_id: 1, j: [2]}, {_id: 2, j: [1]}]"));
  BOOST_TEST(error_of([&] { through("{$project: {s: {$meta: 'textScore'}}}"); }) == ErrorCode::MetadataNotAvailable);
}

BOOST_AUTO_TEST_CASE(another_languages_stop_words_and_letters_count_in_negations_and_phrases) {
  create_both_indexes();
  insert("{_id: 1, language: 'german', t: 'die Häuser'}, {_id: 2, language: 'turkish', t: 'Haus IŞIK'}");

  BOOST_TEST(ids("{$text: {$search: 'haus -die', $language: 'none'}}") == value("[{_id: 2}]"));
  BOOST_TEST(ids(R"({$text: {$search: 'haus -\u0022IŞIK\u0022', $language: 'none'}})") == value("[{_id: 1}]"));
  BOOST_TEST(ids("{$text: {$search: 'Haus', $language: 'fr', $caseSensitive: true}}") == value("[{_id: 1}, {_id: 2}]"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
