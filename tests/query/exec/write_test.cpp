#include <fmt/format.h>

#include "engine/base/clock.h"
#include "query/service/expiry.h"
#include "query/service/instance.h"
#include "tests/support/paused_thread.h"
#include "tests/support/temporary_database.h"
#include "txn/key_space.h"

namespace sheaf::test {
namespace {

struct Store : TemporaryDatabase {
  // Under any id, whether or not a definition names it.
  bool everything_is_durable() {
    return instance().engine.sync().durable_time() == instance().engine.snapshots().latest_time();
  }

  bson::Value ids_by_index(const std::string& key) {
    return results("{find: 'c', projection: {_id: 1}, hint: " + key + "}");
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(plain_writes, Store)

BOOST_AUTO_TEST_CASE(an_increment_overtaken_after_its_read_retries_and_loses_nothing) {
  insert("{_id: 1, xp: 0}");
  PausedThread overtaken(PausePoint::AfterRead, [&] { update("{_id: 1}", "{$inc: {xp: 5}}"); });

  update("{_id: 1}", "{$inc: {xp: 7}}");
  overtaken.finish();

  BOOST_TEST(find() == value("[{_id: 1, xp: 12}]"));
}

BOOST_AUTO_TEST_CASE(a_guarded_update_that_is_overtaken_tests_its_guard_again) {
  insert("{_id: 1, stock: 1}");
  const auto take = [&] { update("{stock: {$gt: 0}}", "{$inc: {stock: -1}}"); };
  PausedThread overtaken(PausePoint::AfterRead, take);

  take();
  overtaken.finish();

  BOOST_TEST(find() == value("[{_id: 1, stock: 0}]"));
}

BOOST_AUTO_TEST_CASE(a_multi_update_passes_over_documents_that_stop_matching_or_vanish) {
  insert("{_id: 1, on: true}, {_id: 2, on: true}, {_id: 3, on: true}, {_id: 4, on: true}");
  bson::Document reply;
  PausedThread many(PausePoint::AfterRead,
                    [&] { reply = run("{update: 'c', updates: [{q: {on: true}, u: {$inc: {n: 1}}, multi: true}]}"); });

  update("{_id: 2}", "{on: false}");
  update("{_id: 4}", "{$inc: {n: 10}}");
  run("{delete: 'c', deletes: [{q: {_id: 3}, limit: 1}]}");
  many.finish();

  BOOST_TEST(reply["nModified"] == value("2"));
  BOOST_TEST(find() == value("[{_id: 1, on: true, n: 1}, {_id: 2, on: false}, {_id: 4, on: true, n: 11}]"));
}

BOOST_AUTO_TEST_CASE(a_multi_upsert_whose_only_match_gives_way_to_two_changes_both) {
  insert("{_id: 1, on: true}");
  PausedThread many(PausePoint::AfterRead, [&] {
    run("{update: 'c', updates: [{q: {on: true}, u: {$inc: {n: 1}}, multi: true, upsert: true}]}");
  });

  update("{_id: 1}", "{}");
  insert("{_id: 2, on: true}, {_id: 3, on: true}");
  many.finish();

  BOOST_TEST(find() == value("[{_id: 1}, {_id: 2, on: true, n: 1}, {_id: 3, on: true, n: 1}]"));
}

BOOST_AUTO_TEST_CASE(dropping_a_database_takes_a_collection_that_appears_while_it_waits) {
  insert("{_id: 1}");
  PausedThread drop(PausePoint::DatabaseListed, [&] { run("{dropDatabase: 1}"); });

  run("{insert: 'late', documents: [{}]}");
  drop.finish();

  BOOST_TEST(results("{listCollections: 1}") == value("[]"));
}

BOOST_AUTO_TEST_CASE(index_keys_that_dwarf_their_document_are_refused) {
  create_index("{$**: 1}");
  const auto add_nulls_under_a_long_name = [](int /*id*/, bson::Builder& out) {
    out.open_array(std::string(1 << 20, 'x'));
    for (int element = 0; element < 100'000; ++element) out.push(bson::null);
    out.close();
  };

  BOOST_TEST(error_of([&] { fill(1, add_nulls_under_a_long_name); }) == ErrorCode::BSONObjectTooLarge);
}

BOOST_AUTO_TEST_CASE(a_multi_update_over_many_batches_changes_each_document_once) {
  create_index("{a: 1}");
  fill(10'000, [](int id, bson::Builder& out) { out.add("a", id); });

  const bson::Document reply = run("{update: 'c', updates: [{q: {a: {$gte: 0}}, u: {$inc: {a: 10000}}, multi: true}]}");

  BOOST_TEST(reply["nModified"] == value("10000"));
  BOOST_TEST(run("{count: 'c', query: {a: {$gte: 10000, $lt: 20000}}}")["n"] == value("10000"));
}

BOOST_AUTO_TEST_CASE(a_batch_keeps_what_it_wrote_before_the_document_that_it_waits_for) {
  run("{create: 'c'}");
  run("{insert: 'c', documents: [{_id: 2}], " + starting('a', 1) + "}");

  BOOST_TEST(error_from("{insert: 'c', documents: [{_id: 1}, {_id: 2}], maxTimeMS: 50}") ==
             ErrorCode::MaxTimeMSExpired);
  BOOST_TEST(find() == value("[{_id: 1}]"));
}

BOOST_AUTO_TEST_CASE(a_large_document_is_the_same_after_any_number_of_patches) {
  insert(fmt::format("{{_id: 1, list: [], pad: '{}', n: 0}}", std::string(5000, 'x')));
  for (int round = 0; round < 80; ++round) {
    update("{_id: 1}", round % 3 == 2 ? "{$pop: {list: -1}}" : "{$push: {list: 'one'}, $inc: {n: 1}}");
    if (round == 50) reopen();
    BOOST_REQUIRE(find() == find("{_id: 1}"));  // A scan reads the store, and a lookup the cache.
  }
  BOOST_TEST(at(run("{find: 'c'}"), "cursor.firstBatch.0.n") == value("54"));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(durability, Store)

BOOST_AUTO_TEST_CASE(a_reply_that_promises_durability_follows_the_sync_of_all_that_it_rests_on) {
  insert("{_id: 0}");
  const std::string promises[] = {
      "{insert: 'c', documents: [{}]}",
      "{insert: 'c', documents: [{}], writeConcern: {w: 1, j: true}}",
      "{insert: 'c', documents: [{_id: 0}]}",
      "{update: 'c', updates: [{q: {_id: -1}, u: {}}]}",
      "{find: 'c', readConcern: {level: 'majority'}}",
      "{commitTransaction: 1, $db: 'admin', " + continuing('a', 1) + "}",
  };
  run("{find: 'c', " + starting('a', 1) + "}");
  for (const std::string& command : promises) {
    run("{insert: 'c', documents: [{}], writeConcern: {w: 1}}");
    reply_to(document(command));
    BOOST_TEST(everything_is_durable(), command);
  }
}

BOOST_AUTO_TEST_CASE(a_retryable_write_sent_again_after_a_restart_is_applied_once) {
  insert("{_id: 1, n: 0}");
  const std::string command = "{findAndModify: 'c', update: {$inc: {n: 1}}, new: true, " + retryable('a', 1) + "}";
  run(command);
  reopen();

  BOOST_TEST(run(command)["value"] == value("{_id: 1, n: 1}"));
  BOOST_TEST(find() == value("[{_id: 1, n: 1}]"));
}

BOOST_AUTO_TEST_CASE(counts_order_and_multikey_flags_survive_a_restart) {
  create_index("{a: 1}");
  // The flag is set in memory by a write that is then lost, and must still be stored by the next.
  run("{insert: 'c', documents: [{a: [1]}], " + starting('a', 1) + "}");
  run("{abortTransaction: 1, $db: 'admin', " + continuing('a', 1) + "}");
  insert("{_id: 9, a: [0, 9]}");
  reopen();
  insert("{_id: 1}");

  BOOST_TEST(find("{a: {$gt: 2, $lt: 8}}") == value("[{_id: 9, a: [0, 9]}]"));
  BOOST_TEST(find() == value("[{_id: 9, a: [0, 9]}, {_id: 1}]"));
  BOOST_TEST(run("{count: 'c'}")["n"] == value("2"));
}

BOOST_AUTO_TEST_CASE(a_drop_leaves_no_key_behind) {
  create_index("{a: 1}");
  fill(1000, [](int id, bson::Builder& out) { out.open_array("a").push(id).close(); });
  run("{drop: 'c'}");

  for (const auto space : {txn::KeySpace::Catalog, txn::KeySpace::Data, txn::KeySpace::Multikey, txn::KeySpace::Size}) {
    BOOST_TEST(count_keys(space) == 0);
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(index_builds, Store)

BOOST_AUTO_TEST_CASE(writes_during_a_build_reach_the_index_even_if_they_swap_unique_keys) {
  insert("{_id: 1, a: 1}, {_id: 2, a: 2}, {_id: 3, a: 3}");
  PausedThread build(PausePoint::IndexLoaded, [&] { create_index("{a: 1}", "unique: true"); });

  update("{_id: 1}", "{a: 2}");
  update("{_id: 2}", "{a: 1}");
  run("{delete: 'c', deletes: [{q: {_id: 3}, limit: 1}]}");
  insert("{_id: 4, a: [0, 9]}");
  build.finish();

  BOOST_TEST(ids_by_index("{a: 1}") == value("[{_id: 4}, {_id: 2}, {_id: 1}]"));
  BOOST_TEST(find("{a: 3}") == value("[]"));
  BOOST_TEST(error_of([&] { insert("{a: 9}"); }) == ErrorCode::DuplicateKey);
}

BOOST_AUTO_TEST_CASE(a_duplicate_written_during_a_build_fails_it_and_nothing_is_left) {
  insert("{_id: 1, a: 1}");
  PausedThread build(PausePoint::IndexLoaded, [&] { create_index("{a: 1}", "unique: true"); });

  insert("{_id: 2, a: 1}");

  BOOST_TEST(error_of([&] { build.finish(); }) == ErrorCode::DuplicateKey);
  BOOST_TEST(count_keys(txn::KeySpace::Data) == 4);  // Two documents and their _id entries.
  BOOST_TEST(count_keys(txn::KeySpace::Garbage) == 0);
}

BOOST_AUTO_TEST_CASE(a_drop_during_a_build_fails_it_and_nothing_is_left) {
  insert("{_id: 1, a: 1}");
  PausedThread build(PausePoint::IndexLoaded, [&] { create_index("{a: 1}"); });

  run("{drop: 'c'}");

  BOOST_TEST(error_of([&] { build.finish(); }) == ErrorCode::IndexBuildAborted);
  BOOST_TEST(count_keys(txn::KeySpace::Data) == 0);
}

BOOST_AUTO_TEST_CASE(a_second_request_for_an_index_waits_for_the_first_and_builds_nothing) {
  insert("{_id: 1, a: 1}");
  PausedThread first(PausePoint::IndexLoaded, [&] { create_index("{a: 1}"); });
  bson::Document reply;
  PausedThread second(PausePoint::IndexBuildAwaited,
                      [&] { reply = run("{createIndexes: 'c', indexes: [{key: {a: 1}, name: '{a: 1}'}]}"); });
  BOOST_TEST(count_keys(txn::KeySpace::Garbage) == 1);

  first.finish();
  second.finish();

  BOOST_TEST(reply["note"] == value("'all indexes already exist'"));
  BOOST_TEST(results("{listIndexes: 'c'}").as_array().size() == 2);
  BOOST_TEST(count_keys(txn::KeySpace::Data) == 3);
}

BOOST_AUTO_TEST_CASE(a_request_that_waited_for_a_failed_build_builds_the_index_itself) {
  insert("{_id: 1, a: 1}");
  PausedThread first(PausePoint::IndexLoaded, [&] { create_index("{a: 1}", "unique: true"); });
  PausedThread second(PausePoint::IndexBuildAwaited, [&] { create_index("{a: 1}", "unique: true"); });
  insert("{_id: 2, a: 1}");
  BOOST_TEST(error_of([&] { first.finish(); }) == ErrorCode::DuplicateKey);

  update("{_id: 2}", "{a: 0}");
  second.finish();

  BOOST_TEST(ids_by_index("{a: 1}") == value("[{_id: 2}, {_id: 1}]"));
}

BOOST_AUTO_TEST_CASE(waiting_for_a_build_obeys_the_time_limit_and_other_indexes_do_not_wait) {
  insert("{_id: 1, a: 1}");
  PausedThread first(PausePoint::IndexLoaded, [&] { create_index("{a: 1}"); });

  BOOST_TEST(error_from("{createIndexes: 'c', indexes: [{key: {a: 1}, name: 'other'}], maxTimeMS: 20}") ==
             ErrorCode::MaxTimeMSExpired);
  create_index("{b: 1}");
  first.finish();

  BOOST_TEST(results("{listIndexes: 'c'}").as_array().size() == 3);
}

BOOST_AUTO_TEST_CASE(what_an_interrupted_build_stored_is_erased_at_the_next_start) {
  txn::run_plain(instance().engine, Interrupt(), [&](txn::Transaction& builder) {
    const std::uint64_t id = instance().engine.allocate_id();
    query::Catalog::mark_unfinished(builder, id);
    builder.write_untracked(txn::make_key(txn::KeySpace::Data, id) + "entry", share({}));
  });
  reopen();

  BOOST_TEST(count_keys(txn::KeySpace::Data) + count_keys(txn::KeySpace::Garbage) == 0);
}

BOOST_AUTO_TEST_CASE(collated_indexes_are_built_again_when_icu_has_changed) {
  run("{create: 'c', collation: {locale: 'en', strength: 2}}");
  create_index("{a: 1}");
  insert("{_id: 'x', a: 'b'}, {_id: 'y', a: 'A'}");
  // Keys that this ICU cannot use are as good as none.
  txn::run_plain(instance().engine, Interrupt(), [&](txn::Transaction& writer) {
    const query::CollectionPtr collection = instance().catalog.find(writer, {"test", "c"});
    for (const query::Index& index : collection->indexes) writer.erase_abandoned(index.prefix());
    writer.write_untracked(txn::make_key(txn::KeySpace::CollationVersion), share("ICU 1"));
  });
  reopen_to_read();
  BOOST_TEST(find("{_id: 'X'}") == value("[{_id: 'x', a: 'b'}]"));
  BOOST_TEST(results("{find: 'c', filter: {a: {$gte: 'a'}}, sort: {a: 1}, projection: {a: 0}}") ==
             value("[{_id: 'y'}, {_id: 'x'}]"));
  BOOST_TEST(run("{distinct: 'c', key: 'a'}")["values"] == value("['A', 'b']"));
  BOOST_TEST(results("{aggregate: 'c', pipeline: [{$lookup: {from: 'c', localField: 'a', foreignField: 'a', as: "
                     "'same'}}, {$unwind: '$same'}, {$count: 'n'}], cursor: {}}") == value("[{n: 2}]"));
  BOOST_TEST(run("{validate: 'c'}")["valid"].is_truthy());
  BOOST_TEST(error_of([&] { ids_by_index("{a: 1}"); }) == ErrorCode::IllegalOperation);
  reopen();

  BOOST_TEST(ids_by_index("{a: 1}") == value("[{_id: 'y'}, {_id: 'x'}]"));
  BOOST_TEST(find("{_id: 'X'}") == value("[{_id: 'x', a: 'b'}]"));
  BOOST_TEST(count_keys(txn::KeySpace::Garbage) == 0);
}

BOOST_AUTO_TEST_CASE(asking_for_an_index_that_exists_does_not_wait_for_a_transaction) {
  create_index("{a: 1}");
  run("{insert: 'c', documents: [{}], " + starting('a', 1) + "}");

  BOOST_TEST(error_of([&] { create_index("{a: 1}"); }) == no_error);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(expiry, Store)

BOOST_AUTO_TEST_CASE(a_ttl_index_deletes_by_the_earliest_date_and_only_within_its_filter) {
  create_index("{t: 1}", "expireAfterSeconds: 10, partialFilterExpression: {done: true}");
  insert(R"({_id: 1, done: true, t: Date(0)}, {_id: 2, done: true, t: [Date(99000), Date(5000)]},
            {_id: 3, done: true, t: Date(5001)}, {_id: 4, done: true, t: 0}, {_id: 5, t: Date(0)})");

  query::delete_expired_documents(instance().catalog, instance().shutdown, 15'000, 60'000);

  BOOST_TEST(ids_by_index("{_id: 1}") == value("[{_id: 3}, {_id: 4}, {_id: 5}]"));
}

BOOST_AUTO_TEST_CASE(a_ttl_pass_obeys_an_expiry_that_changes_while_it_runs) {
  for (const std::string name : {"b", "c"}) {
    run("{createIndexes: '" + name + "', indexes: [{key: {t: 1}, name: 't', expireAfterSeconds: 0}]}");
    run("{insert: '" + name + "', documents: [{_id: 1, t: Date(0)}]}");
  }
  PausedThread pass(PausePoint::AfterRead,
                    [&] { query::delete_expired_documents(instance().catalog, instance().shutdown, 1000, 60'000); });

  run("{collMod: 'c', index: {name: 't', expireAfterSeconds: 2000000000}}");
  pass.finish();

  BOOST_TEST(results("{find: 'b'}") == value("[]"));
  BOOST_TEST(find() == value("[{_id: 1, t: Date(0)}]"));
}

BOOST_AUTO_TEST_CASE(transactions_cursors_and_sessions_each_end_at_their_own_time) {
  insert("{_id: 1}, {_id: 2}");
  run("{update: 'c', updates: [{q: {_id: 1}, u: {a: 1}}], " + starting('a', 1) + "}");
  run("{find: 'c', batchSize: 1}");
  run("{find: 'c', batchSize: 1, noCursorTimeout: true}");
  const auto after_seconds = [&](std::int64_t seconds) { instance().expire_idle(steady_ms() + seconds * 1000); };

  after_seconds(61);
  BOOST_TEST(error_of([&] { commit('a', 1); }) == ErrorCode::NoSuchTransaction);
  BOOST_TEST(instance().cursors.size() == 2);
  after_seconds(601);
  BOOST_TEST(instance().cursors.size() == 1);
  BOOST_TEST(instance().sessions.size() == 1);
  after_seconds(1801);
  BOOST_TEST(instance().sessions.size() == 0);
}

BOOST_AUTO_TEST_CASE(a_snapshot_read_can_be_repeated_at_its_time_until_that_is_given_up) {
  insert("{_id: 1}");
  const bson::Value time = at(run("{find: 'c', readConcern: {level: 'snapshot'}}"), "cursor.atClusterTime");
  insert("{_id: 2}");
  bson::Builder again;
  again.add("find", "c").open_document("readConcern").add("level", "snapshot").add("atClusterTime", time).close();
  const bson::Document command = again.finish();

  BOOST_TEST(at(run(command), "cursor.firstBatch") == value("[{_id: 1}]"));
  instance().expire_idle(steady_ms() + 301'000);
  BOOST_TEST(error_of([&] { run(command); }) == ErrorCode::SnapshotTooOld);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
