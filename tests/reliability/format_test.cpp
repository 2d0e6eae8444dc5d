#include <fmt/format.h>

#include <boost/test/data/test_case.hpp>
#include <filesystem>
#include <fstream>
#include <set>

#include "query/service/auth/peer.h"
#include "query/service/instance.h"
#include "tests/support/temporary_database.h"

// The stores in stores/ are never changed. Each must open, whole, in every later version.
namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view every_type = R"({_id: 1, double: 1.5, string: 'grüße', document: {a: 1}, array: [1, [2]],
  binary: {$binary: {base64: 'AAE=', subType: '80'}}, undefined: {$undefined: true}, id: {$oid: '0123456789abcdef01234567'},
  bool: true, date: Date(-5), null: null, regex: {$regularExpression: {pattern: '^a', options: 'i'}},
  pointer: {$dbPointer: {$ref: 'c', $id: {$oid: '0123456789abcdef01234567'}}}, code: {$code: 'f'}, symbol: {$symbol: 's'},
  scoped: {$code: 'f', $scope: {a: 1}}, int: 7, stamp: {$timestamp: {t: 1, i: 2}}, long: 9007199254740993L, decimal: 1.10D,
  min: {$minKey: 1}, max: {$maxKey: 1}})";

constexpr std::string_view every_index = R"([
  {v: 2, key: {int: 1}, name: 'unique', unique: true, sparse: true}, {v: 2, key: {array: 1, long: -1}, name: 'multikey'},
  {v: 2, key: {string: 'hashed'}, name: 'hashed'}, {v: 2, key: {'$**': 1}, name: 'wildcard', wildcardProjection: {pad: 0}},
  {v: 2, key: {double: 1}, name: 'partial', hidden: true, partialFilterExpression: {bool: true}},
  {v: 2, key: {never: 1}, name: 'ttl', expireAfterSeconds: 5}])";

struct Stored : TemporaryDatabase {
  static std::string large(int n) { return fmt::format("{{_id: 2, n: {}, pad: '{}'}}", n, std::string(5000, 'x')); }

  // Sent with and without a login, since their sessions are stored apart.
  void increment_in_both_sessions() {
    const query::Deployment guarded{.requires_login = true};
    query::Peer ada(guarded, {});
    txn::Transaction reader(instance().engine);
    ada.log_in(query::User::find(reader, "test", "ada").value());
    for (query::Peer* sender : {&ada, static_cast<query::Peer*>(nullptr)}) {
      peer = sender;
      run("{update: 'c', updates: [{q: {_id: 2}, u: {$inc: {n: 1}}}], " + retryable('A', 1) + "}");
    }
  }

  void open_stored(int version) {
    close();
    fs::remove_all(path());
    fs::copy(fmt::format("{}/format-{}", SHEAF_STORES, version), path());
    reopen();
  }

  std::string key_spaces() {
    std::set<char> spaces;
    txn::Transaction reader(instance().engine);
    for (txn::Scan all = reader.scan({.upper = "\xFF"}); all.next();) spaces.insert(all.key().front());
    return {spaces.begin(), spaces.end()};
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(format, Stored)

BOOST_DATA_TEST_CASE(a_store_of_each_format_opens_whole, boost::unit_test::data::xrange(1, 5), version) {
  open_stored(version);
  BOOST_TEST(key_spaces() == (version < 4 ? "cdilmnostuwz" : "cdeilmnorstuwz"));
  BOOST_TEST(find() == value(fmt::format("[{}, {}]", every_type, large(2))));
  for (const bson::Value indexes = value(every_index); const bson::ValueView index : indexes.as_array()) {
    const bson::Value listed = results("{listIndexes: 'c'}");
    BOOST_TEST(std::ranges::count(listed.as_array(), index) == 1, index);
  }
  for (const char* name : {"c", "capped"}) {
    BOOST_TEST(run(fmt::format("{{validate: '{}', full: true}}", name))["errors"] == value("[]"));
  }
  BOOST_TEST(results("{find: 'view'}") == value("[{_id: 'b'}]"));
  BOOST_TEST(error_from("{insert: 'capped', documents: [{_id: 'B'}]}") == ErrorCode::DuplicateKey);
  BOOST_TEST(error_from("{insert: 'capped', documents: [{_id: 1}]}") == ErrorCode::DocumentValidationFailure);

  // Each was applied before, and so is not again.
  increment_in_both_sessions();
  commit('B', 1);
  BOOST_TEST(find("{_id: 2}") == value('[' + large(2) + ']'));

  const bson::Value start = at(run("{find: 'start'}"), "cursor.firstBatch.0.token");
  bson::Builder watch;
  watch.add("aggregate", "c")
      .open_array("pipeline")
      .open_document()
      .open_document("$changeStream")
      .add("resumeAfter", start);
  watch.add("fullDocumentBeforeChange", "required").close().close().close().add("cursor", bson::DocumentView());
  BOOST_TEST(at(run(watch.finish_view()), "cursor.firstBatch.1.fullDocumentBeforeChange") == value(large(1)));
}

BOOST_AUTO_TEST_CASE(an_index_of_format_1_goes_on_fetching_and_only_a_new_index_raises_the_format) {
  open_stored(1);
  const std::string by_int = "{find: 'c', filter: {int: {$gt: 7}}, projection: {int: 1, _id: 0}";
  const auto fetched = [&](const std::string& hint) {
    BOOST_TEST(results(by_int + ", hint: '" + hint + "'}") == value("[{int: 8.0}]"));
    return at(run("{explain: " + by_int + ", hint: '" + hint + "'}}"), "executionStats.totalDocsExamined");
  };
  insert("{_id: 3, int: 8, empty: {}}");
  update("{_id: 3}", "{$set: {int: 8.0}}");
  BOOST_TEST(fetched("unique") == value("1"));
  BOOST_TEST(find("{empty: {$exists: true}}").as_array().size() == 1U);
  BOOST_TEST((instance().engine.store().format() == storage::Format::Original));

  create_index("{int: -1}");
  BOOST_TEST(fetched("{int: -1}") == value("0"));
  // The store keeps a change log, which now records the new index too.
  BOOST_TEST((instance().engine.store().format() == storage::Format::Administration));
  BOOST_TEST(run("{validate: 'c', full: true}")["errors"] == value("[]"));
}

BOOST_AUTO_TEST_CASE(the_indexes_and_collections_of_format_3_are_as_this_release_would_make_them) {
  open_stored(3);
  for (const char* name : {"searched", "series", "clustered"}) {
    BOOST_TEST(run(fmt::format("{{validate: '{}'}}", name))["errors"] == value("[]"), name);
  }
  for (const char* filter : {"{$text: {$search: 'cake'}}", "{g: {$nearSphere: [5, 5]}}", "{flat: {$near: [1, 2]}}"}) {
    BOOST_TEST(results(fmt::format("{{find: 'searched', filter: {}, projection: {{_id: 1}}, limit: 1}}", filter)) ==
                   value("[{_id: 2}]"),
               filter);
  }
  BOOST_TEST(results("{find: 'series', filter: {m.a: 1}}") == value("[{t: Date(5), m: {a: 1}, v: 2}]"));
  BOOST_TEST(results("{find: 'clustered'}") == value("[{_id: 1}, {_id: 2}]"));
}

BOOST_DATA_TEST_CASE(the_first_use_of_a_feature_of_format_3_raises_the_format, boost::unit_test::data::xrange(5),
                     feature) {
  const char* commands[] = {"createIndexes: 'c', indexes: [{key: {a: 'text'}, name: 'a'}]",
                            "createIndexes: 'c', indexes: [{key: {a: '2d'}, name: 'a'}]",
                            ("createIndexes: 'c', indexes: [{key: {a: 1}, name: 'a', partialFilterExpression: {g: "
                             "{$geoWithin: {$center: [[0, 0], 1]}}}}]"),
                            "create: 'd', timeseries: {timeField: 't'}",
                            "create: 'd', clusteredIndex: {key: {_id: 1}, unique: true}"};
  insert("{}");
  BOOST_TEST((instance().engine.store().format() == storage::Format::TypedIndexEntries));
  run(fmt::format("{{{}}}", commands[feature]));
  BOOST_TEST((instance().engine.store().format() == storage::Format::SearchAndSeries));
}

BOOST_AUTO_TEST_CASE(the_roles_settings_and_prepared_indexes_of_format_4_hold) {
  open_stored(4);
  BOOST_TEST(at(run("{rolesInfo: 'clerk', showPrivileges: true}"), "roles.0.privileges") ==
             value("[{resource: {db: 'test', collection: 'c'}, actions: ['find']}]"));
  BOOST_TEST(run("{getDefaultRWConcern: 1, $db: 'admin'}")["defaultReadConcern"] == value("{level: 'majority'}"));
  BOOST_TEST(error_from("{insert: 'prepared', documents: [{a: 1}]}") == ErrorCode::DuplicateKey);
}

BOOST_DATA_TEST_CASE(the_first_use_of_a_feature_of_format_4_raises_the_format, boost::unit_test::data::xrange(4),
                     feature) {
  const char* commands[] = {"createRole: 'r', privileges: [], roles: []",
                            "createUser: 'u', pwd: 'x', roles: ['backup'], $db: 'admin'",
                            "setDefaultRWConcern: 1, defaultWriteConcern: {w: 1}, $db: 'admin'",
                            "collMod: 'c', index: {keyPattern: {a: 1}, prepareUnique: true}"};
  create_index("{a: 1}");
  BOOST_TEST((instance().engine.store().format() == storage::Format::TypedIndexEntries));
  run(fmt::format("{{{}}}", commands[feature]));
  BOOST_TEST((instance().engine.store().format() == storage::Format::Administration));
}

BOOST_AUTO_TEST_CASE(a_definition_or_a_user_with_a_field_that_is_not_known_is_refused) {
  create_index("{a: 1}");
  run("{createUser: 'ada', pwd: 'pencil', roles: []}");
  const auto error_with_field = [&](const std::string& key, std::string_view path, std::string_view command) {
    const SharedBytes original = txn::Transaction(instance().engine).get(key);
    const auto store = [&](const SharedBytes& bytes) {
      txn::run_plain(instance().engine, instance().shutdown, [&](auto& writer) { writer.write_racing(key, bytes); });
    };
    run(bson::Builder()
            .add("insert", "scratch")
            .open_array("documents")
            .push(bson::Document(original))
            .close()
            .finish());
    run(fmt::format("{{update: 'scratch', updates: [{{q: {{}}, u: {{$set: {{'{}': 1}}}}}}]}}", path));
    const bson::Value changed =
        at(run(fmt::format("{{find: 'scratch', projection: {}}}", key[0] == 'u' ? "{}" : "{_id: 0}")),
           "cursor.firstBatch.0");
    run("{drop: 'scratch'}");
    store(bson::Document::copy_of(changed.as_document()).shared_bytes());
    const ErrorCode code = error_from(command);
    store(original);
    return code;
  };
  for (const char* path :
       {"new", "options.new", "indexes.1.new", "indexes.1.layout", "indexes.0.spec.new", "indexes.1.spec.new"}) {
    BOOST_TEST(error_with_field("ctest.c", path, "{find: 'c'}") == ErrorCode::UnsupportedFormat, path);
  }
  BOOST_TEST(error_with_field("utest.ada", "new", "{usersInfo: 'ada'}") == ErrorCode::UnsupportedFormat);
  BOOST_TEST(error_from("{find: 'c'}") == no_error);
}

BOOST_AUTO_TEST_CASE(the_format_rises_with_the_first_commit_that_needs_it_and_a_backup_keeps_it) {
  constexpr storage::Format future{static_cast<int>(storage::Format::Newest) + 1};
  TemporaryDatabase newer({.tuning = {.newest_format = future}});
  const auto format_of = [](const std::string& path) { return storage::Directory(path, future).format(); };
  const auto write = [&](bool commits) {
    txn::Transaction writer(newer.instance().engine);
    writer.require_format(future);
    writer.write_untracked("x", share(""));
    if (commits) writer.commit();
  };
  newer.insert("{}");
  write(false);
  BOOST_TEST((newer.instance().engine.store().format() < future));

  write(true);
  const TemporaryDirectory copy;
  newer.run(fmt::format("{{backup: '{}', $db: 'admin'}}", copy.path()));
  newer.close();
  BOOST_TEST((format_of(newer.path()) == future && format_of(copy.path()) == future));
  BOOST_TEST(error_of([&] { query::Instance(newer.path()); }) == ErrorCode::UnsupportedFormat);
}

// A table ends with its format (4 bytes) and a magic number (8).
BOOST_AUTO_TEST_CASE(tables_have_the_format_that_rocksdb_7_reads) {
  insert("{}");
  reopen();
  int tables = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(path())) {
    if (file.path().extension() != ".sst") continue;
    BOOST_TEST(std::ifstream(file.path()).seekg(-12, std::ios::end).get() == 5);
    ++tables;
  }
  BOOST_TEST(tables > 0);
}

// Makes such a store in the present format, as `new-store` in the working directory: reliability_tests -t format/make
BOOST_AUTO_TEST_CASE(make, *boost::unit_test::disabled()) {
  run("{create: 'c', changeStreamPreAndPostImages: {enabled: true}}");
  run(fmt::format("{{createIndexes: 'c', indexes: {}}}", every_index));
  run(fmt::format("{{insert: 'c', documents: [{}, {}], {}}}", every_type, large(0), starting('B', 1)));
  commit('B', 1);
  run("{create: 'capped', capped: true, size: 4096, max: 1, collation: {locale: 'de', strength: 2}, validator: {_id: "
      "{$type: 'string'}}}");
  run("{insert: 'capped', documents: [{_id: 'a'}, {_id: 'b'}]}");
  run("{create: 'view', viewOn: 'capped', pipeline: [{$limit: 5}], collation: {locale: 'de', strength: 2}}");
  run("{createUser: 'ada', pwd: 'pencil', roles: ['readWrite']}");
  run("{createIndexes: 'searched', indexes: [{key: {t: 'text'}, name: 't'}, {key: {g: '2dsphere', n: -1}, name: 'g'}, "
      "{key: {flat: '2d'}, name: 'flat', min: -5, max: 5}]}");
  run("{insert: 'searched', documents: [{_id: 1, t: 'Tea', g: [13.4, 52.5], flat: [[0, 0], [-5, 5]]}, "
      "{_id: 2, t: 'Cakes, cafés', g: {type: 'Polygon', coordinates: [[[0, 0], [9, 0], [9, 9], [0, 0]]]}, flat: [1, "
      "2]}]}");
  run("{create: 'series', timeseries: {timeField: 't', metaField: 'm'}}");
  run("{insert: 'series', documents: [{t: Date(5), m: {a: 1}, v: 2}]}");
  run("{create: 'clustered', clusteredIndex: {key: {_id: 1}, unique: true}}");
  run("{insert: 'clustered', documents: [{_id: 2}, {_id: 1}]}");
  run("{createRole: 'clerk', privileges: [{resource: {db: 'test', collection: 'c'}, actions: ['find']}], roles: []}");
  run("{setDefaultRWConcern: 1, defaultReadConcern: {level: 'majority'}, $db: 'admin'}");
  run("{createIndexes: 'prepared', indexes: [{key: {a: 1}, name: 'a'}]}");
  run("{insert: 'prepared', documents: [{a: 1}, {a: 1}]}");
  run("{collMod: 'prepared', index: {name: 'a', prepareUnique: true}}");
  reopen();  // What came before is now in a table, and the rest stays in the log.

  const bson::Value token =
      at(run("{aggregate: 'c', pipeline: [{$changeStream: {}}], cursor: {}}"), "cursor.postBatchResumeToken");
  run(bson::Builder()
          .add("insert", "start")
          .open_array("documents")
          .open_document()
          .add("token", token)
          .close()
          .close()
          .finish());
  increment_in_both_sessions();
  txn::Transaction unfinished(instance().engine);
  query::Catalog::mark_unfinished(unfinished, instance().engine.allocate_id());
  unfinished.commit();
  BOOST_TEST(key_spaces() == "cdegilmnorstuwz");
  close();
  fs::copy(path(), "new-store");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
