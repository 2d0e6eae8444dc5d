#include <fmt/format.h>
#include <filesystem>
#include <future>

#include "query/service/instance.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {

BOOST_FIXTURE_TEST_SUITE(administration, TemporaryDatabase)

BOOST_AUTO_TEST_CASE(fsync_with_its_lock_holds_writes_back_until_each_lock_is_undone) {
  insert("{_id: 1}");
  run("{fsync: 1, lock: true, $db: 'admin'}");
  BOOST_TEST(run("{fsync: 1, lock: true, $db: 'admin'}")["lockCount"] == value("2L"));
  auto writer = std::async(std::launch::async, [&] { insert("{_id: 2}"); });
  run("{fsyncUnlock: 1, $db: 'admin'}");

  BOOST_TEST(error_from("{insert: 'c', documents: [{_id: 3}], maxTimeMS: 20}") == ErrorCode::MaxTimeMSExpired);
  BOOST_TEST(find() == value("[{_id: 1}]"));
  const TemporaryDirectory copy;
  std::filesystem::copy(path(), copy.path());

  run("{fsyncUnlock: 1, $db: 'admin'}");
  writer.get();
  BOOST_TEST(find() == value("[{_id: 1}, {_id: 2}]"));
  BOOST_TEST(error_from("{fsyncUnlock: 1, $db: 'admin'}") != no_error);

  close();
  std::filesystem::remove_all(path());
  std::filesystem::copy(copy.path(), path());
  reopen();
  BOOST_TEST(find() == value("[{_id: 1}]"));
}

BOOST_AUTO_TEST_CASE(a_store_closes_while_it_is_locked) {
  insert("{_id: 1}");
  run("{fsync: 1, lock: true, $db: 'admin'}");
  reopen();
  insert("{_id: 2}");
  BOOST_TEST(find() == value("[{_id: 1}, {_id: 2}]"));
}

BOOST_AUTO_TEST_CASE(an_index_becomes_unique_once_its_duplicates_are_gone_and_takes_no_new_ones_meanwhile) {
  run("{createIndexes: 'c', indexes: [{key: {a: 1}, name: 'a'}]}");
  run("{insert: 'c', documents: [{_id: 1, a: 1}, {_id: 2, a: 1.0}, {_id: 3, a: [2, 3]}]}");
  const char* convert = "{collMod: 'c', index: {name: 'a', unique: true}}";
  BOOST_TEST(error_from(convert) == ErrorCode::InvalidOptions);

  run("{collMod: 'c', index: {name: 'a', prepareUnique: true}}");
  reopen();
  BOOST_TEST(error_from("{insert: 'c', documents: [{a: 3}]}") == ErrorCode::DuplicateKey);
  update("{_id: 2}", "{$set: {b: 1}}");
  BOOST_TEST(reply_to(document(convert))["violations"] == value("[{ids: [1, 2]}]"));

  update("{_id: 2}", "{$set: {a: 4}}");
  run(convert);
  BOOST_TEST(at(run("{listIndexes: 'c'}"), "cursor.firstBatch.1") ==
             value("{v: 2, key: {a: 1}, name: 'a', unique: true}"));
  BOOST_TEST(error_from("{insert: 'c', documents: [{a: 4}]}") == ErrorCode::DuplicateKey);
  BOOST_TEST(run("{validate: 'c', full: true}")["errors"] == value("[]"));
}

BOOST_AUTO_TEST_CASE(two_transactions_cannot_both_add_a_key_to_an_index_that_is_to_become_unique) {
  run("{createIndexes: 'c', indexes: [{key: {a: 1}, name: 'a'}]}");
  run("{collMod: 'c', index: {name: 'a', prepareUnique: true}}");
  run("{find: 'c', " + starting('B', 1) + "}");
  run("{insert: 'c', documents: [{_id: 1, a: 1}], " + starting('A', 1) + "}");
  commit('A', 1);

  BOOST_TEST(error_from("{insert: 'c', documents: [{_id: 2, a: 1}], " + continuing('B', 1) + "}") ==
             ErrorCode::WriteConflict);
  BOOST_TEST(find() == value("[{_id: 1, a: 1}]"));
}

BOOST_AUTO_TEST_CASE(a_capped_copy_keeps_the_newest_documents_that_fit) {
  fill(100, [](int /*id*/, bson::Builder& fields) { fields.add("pad", std::string(1000, 'x')); });
  run("{cloneCollectionAsCapped: 'c', toCollection: 'd', size: 4200}");
  run("{convertToCapped: 'c', size: 2100}");

  BOOST_TEST(results("{find: 'd', projection: {_id: 1}}") == value("[{_id: 96}, {_id: 97}, {_id: 98}, {_id: 99}]"));
  BOOST_TEST(results("{find: 'c', projection: {_id: 1}}") == value("[{_id: 98}, {_id: 99}]"));
  BOOST_TEST(run("{collStats: 'c'}")["capped"] == value("true"));
  BOOST_TEST(run("{validate: 'c', full: true}")["errors"] == value("[]"));
}

BOOST_AUTO_TEST_CASE(the_default_concerns_are_stored) {
  run("{setDefaultRWConcern: 1, defaultWriteConcern: {w: 1}, defaultReadConcern: {level: 'majority'}, $db: 'admin'}");
  reopen();
  const bson::Document stored = run("{getDefaultRWConcern: 1, $db: 'admin'}");
  BOOST_TEST(at(stored, "defaultWriteConcern.w") == value("1"));
  BOOST_TEST(stored["defaultReadConcern"] == value("{level: 'majority'}"));
}

BOOST_AUTO_TEST_CASE(the_strict_api_refuses_what_its_version_lacks) {
  const auto strictly = [&](std::string_view fields) {
    return error_from(fmt::format("{{{}, apiVersion: '1', apiStrict: true}}", fields));
  };
  BOOST_TEST(strictly("find: 'c'") == no_error);
  BOOST_TEST(strictly("find: 'system.js'") == no_error);
  BOOST_TEST(strictly("aggregate: 'c', pipeline: [], explain: true") == ErrorCode::APIStrictError);
  BOOST_TEST(strictly("distinct: 'c', key: 'a'") == ErrorCode::APIStrictError);
  BOOST_TEST(strictly("aggregate: 'c', pipeline: [{$indexStats: {}}], cursor: {}") == ErrorCode::APIStrictError);
}

BOOST_AUTO_TEST_CASE(what_sheaf_does_not_keep_is_an_error_and_not_an_empty_result) {
  BOOST_TEST(error_from("{find: 'oplog.rs', $db: 'local'}") == ErrorCode::NotImplemented);
  BOOST_TEST(error_from("{count: 'system.users', $db: 'admin'}") == ErrorCode::NotImplemented);
  BOOST_TEST(error_from("{find: 'c', readConcern: {afterClusterTime: {$timestamp: {t: 4000000000, i: 1}}}}") ==
             ErrorCode::InvalidOptions);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
