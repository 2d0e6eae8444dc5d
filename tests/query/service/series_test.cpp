// What the recorded cases cannot show of time series and clustered collections.

#include <fmt/format.h>

#include "query/service/expiry.h"
#include "query/service/instance.h"
#include "tests/support/random_values.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

struct Measured : TemporaryDatabase {
  Measured() { run("{create: 'c', timeseries: {timeField: 't', metaField: 'm'}, expireAfterSeconds: 10}"); }

  // Ten sources take turns, and each reports once a second.
  void measure(int count) {
    fill(count, [](int id, bson::Builder& out) {
      out.add("t", bson::Value(bson::Date{std::int64_t{id} / 10 * 1000}))
          .open_document("m")
          .add("room", id % 10)
          .close()
          .add("v", id);
    });
  }

  std::int64_t count_of(std::string_view name) { return run(fmt::format("{{count: '{}'}}", name))["n"].as_integer(); }
  void expire(std::int64_t now_ms) {
    query::delete_expired_documents(instance().catalog, instance().shutdown, now_ms, 60'000);
  }

  bson::Document restoring(std::string_view name, bson::ValueView buckets) {
    return reply_to(
        bson::Builder().add("insert", fmt::format("system.buckets.{}", name)).add("documents", buckets).finish());
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(time_series, Measured)

BOOST_AUTO_TEST_CASE(a_range_of_time_for_one_source_reads_only_that_range) {
  measure(20'000);
  for (const char* source : {"m: {room: 3}", "m.room: 3"}) {
    const bson::Document explained = run(
        fmt::format("{{explain: {{find: 'c', filter: {{{}, t: {{$gte: Date(50000), $lt: Date(150000)}}}}}}}}", source));
    BOOST_TEST(at(explained, "executionStats.nReturned") == value("100"));
    BOOST_TEST(at(explained, "executionStats.totalKeysExamined").as_integer() < 140);
    BOOST_TEST(at(explained, "executionStats.totalDocsExamined").as_integer() <= 110);
  }
}

BOOST_AUTO_TEST_CASE(expiry_removes_old_measurements_and_old_clustered_ids) {
  measure(100);
  run("{dropIndexes: 'c', index: '*'}");
  run("{create: 'log', clusteredIndex: {key: {_id: 1}, unique: true}, expireAfterSeconds: 100}");
  run("{insert: 'log', documents: [{_id: Date(9000)}, {_id: Date(1000)}, {_id: 5}]}");
  run("{collMod: 'log', expireAfterSeconds: 10}");
  reopen();

  expire(13'500);

  BOOST_TEST(count_of("c") == 60);
  BOOST_TEST(results("{listIndexes: 'c'}") == value("[]"));
  BOOST_TEST(results("{find: 'log'}") == value("[{_id: 5}, {_id: Date(9000)}]"));
  run("{collMod: 'c', expireAfterSeconds: 'off'}");
  expire(99'000);
  BOOST_TEST(count_of("c") == 60);
}

BOOST_AUTO_TEST_CASE(a_large_insert_stops_at_its_first_bad_measurement_and_is_not_repeated_by_a_retry) {
  create_index("{v: 1}");
  const auto inserting = [&](int bad, std::string_view more) {
    bson::Builder command;
    command.add("insert", "c").open_array("documents");
    for (int id = 0; id < 9000; ++id) {
      command.open_document()
          .add("t", bson::Value(bson::Date{id}))
          .add("m", id % 7)
          .add("v", id == bad ? value("[1]") : bson::Value(id))
          .close();
    }
    return reply_to(command.close().add_fields(document(more)).finish());
  };

  const bson::Document stopped = inserting(8000, "{}");
  BOOST_TEST(at(stopped, "writeErrors.0.index") == value("8000"));
  BOOST_TEST(count_of("c") == 8000);
  BOOST_TEST(find("{v: {$gte: 8000}}") == value("[]"));

  for (int attempt = 0; attempt < 2; ++attempt)
    BOOST_TEST(inserting(-1, "{" + retryable('a', 1) + "}")["n"] == value("9000"));
  BOOST_TEST(count_of("c") == 17'000);
  BOOST_TEST(run("{validate: 'c'}")["errors"] == value("[]"));
}

BOOST_AUTO_TEST_CASE(buckets_carry_a_series_to_another_and_keep_to_the_rules_of_mongodb) {
  insert(
      "{t: Date(61000), m: 1, v: {a: 2, l: [5]}}, {t: Date(62000), m: 1, v: {a: 1.5, l: [4, 7]}}, {t: Date(63000), m: "
      "1, v: {a: 'x'}}, "
      "{t: Date(9000000), m: 1, v: {a: 'y'}}, {t: Date(-5)}");
  const bson::Value buckets = results("{find: 'system.buckets.c'}");
  BOOST_TEST(buckets.as_array().size() == 4U);
  BOOST_TEST(
      at(buckets.as_document(), "1.control") ==
      value(
          "{version: 1, min: {t: Date(60000), v: {a: 1.5, l: [4, 7]}}, max: {t: Date(62000), v: {a: 2, l: [5, 7]}}}"));

  BOOST_TEST(at(restoring("copy", buckets), "writeErrors.0.code") == value("20"));
  run("{create: 'copy', timeseries: {timeField: 't', metaField: 'm'}}");
  BOOST_TEST(restoring("copy", buckets)["n"] == value("4"));
  BOOST_TEST(results("{find: 'copy', sort: {t: 1}}") == results("{find: 'c', sort: {t: 1}}"));
  BOOST_TEST(error_from("{delete: 'system.buckets.c', deletes: [{q: {}, limit: 0}]}") ==
             ErrorCode::CommandNotSupportedOnView);
}

BOOST_AUTO_TEST_CASE(a_damaged_column_is_read_or_refused_and_a_refused_bucket_leaves_nothing) {
  using namespace std::string_view_literals;
  // An array of one number, a difference from it, and the ends of the array's streams and of the column.
  constexpr std::string_view column =
      "\xF2\x0C\0\0\0\x10"
      "0\0\1\0\0\0\0\x80\x02\x01\0\0\0\0\0\0\0\0"sv;
  Random random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged(column.substr(0, random.one_in(9) ? random.below(column.size()) + 1 : column.size()));
    damaged[random.below(damaged.size())] = static_cast<char>(random.next());
    bson::Builder buckets(bson::Type::Array);
    buckets.open_document()
        .add("control", bson::DocumentView())
        .open_document("data")
        .add("v", bson::Value(bson::Binary{7, damaged}));
    buckets.open_document("t");
    for (int row = 0; row < 30; ++row) buckets.add(std::to_string(row), bson::Value(bson::Date{row}));
    refused += restoring("c", buckets.close().close().close().finish_value()).contains("writeErrors") ? 1 : 0;
  }
  BOOST_TEST((refused > 100 && refused < 1900));
  BOOST_TEST(count_of("c") == 30 * (2000 - refused));
}

BOOST_AUTO_TEST_CASE(out_makes_or_replaces_a_series_and_a_backup_keeps_it) {
  measure(100);
  const auto out_to = [&](std::string_view target) {
    return error_from(fmt::format(
        "{{aggregate: 'c', cursor: {{}}, pipeline: [{{$match: {{v: {{$lt: 7}}}}}}, {{$out: {}}}]}}", target));
  };
  BOOST_TEST(out_to("{db: 'test', coll: 'few', timeseries: {timeField: 't'}}") == no_error);
  BOOST_TEST(out_to("'few'") == no_error);
  BOOST_TEST(out_to("{db: 'test', coll: 'few', timeseries: {timeField: 't', metaField: 'm'}}") ==
             ErrorCode::OutSeriesOptionsDiffer);
  BOOST_TEST(count_of("few") == 7);
  BOOST_TEST(at(run("{listCollections: 1, filter: {name: 'few'}}"), "cursor.firstBatch.0.type") ==
             value("'timeseries'"));

  insert("{t: Date(0), m: [1, 2]}");
  const TemporaryDirectory copy;
  BOOST_TEST(error_from(fmt::format("{{backup: '{}', $db: 'admin'}}", copy.path())) == no_error);
}

BOOST_AUTO_TEST_CASE(only_the_source_can_be_updated_and_never_in_a_transaction) {
  measure(20);
  const auto updating = [&](std::string_view statement) {
    return error_from(fmt::format("{{update: 'c', updates: [{{{}}}]}}", statement));
  };
  BOOST_TEST(updating("q: {m.room: 1}, u: {$set: {m.room: 2}}, multi: true") == no_error);
  BOOST_TEST(find("{m.room: 2}").as_array().size() == 4U);
  for (const char* refused : {"q: {}, u: {$set: {m: 1}}", "q: {v: 1}, u: {$set: {m: 1}}, multi: true",
                              "q: {}, u: {$set: {v: 1}}, multi: true", "q: {}, u: {$rename: {m: 'v'}}, multi: true",
                              "q: {}, u: [{$set: {m: 1}}], multi: true"}) {
    BOOST_TEST(updating(refused) == ErrorCode::InvalidOptions, refused);
  }
  BOOST_TEST(error_from("{insert: 'c', documents: [{t: Date(0)}], " + starting('a', 1) + "}") ==
             ErrorCode::OperationNotSupportedInTransaction);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
