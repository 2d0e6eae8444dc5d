#include <fmt/format.h>

#include <future>
#include <thread>

#include "engine/base/clock.h"
#include "engine/bson/json.h"
#include "query/service/instance.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

struct HotCoupon : TemporaryDatabase {
  HotCoupon() {
    instance().parameters.conflict_wait_ms = 3'600'000;
    insert("{_id: 'hot', stock: 10}");
  }

  static std::string taking(const std::string& fields = "") {
    return "{update: 'c', updates: [{q: {_id: 'hot'}, u: {$inc: {stock: -1}}}]" +
           (fields.empty() ? fields : ", " + fields) + "}";
  }

  bson::Value stock() { return at(find("{_id: 'hot'}").as_document(), "0.stock"); }

  bson::Value operations(std::string_view filter) {
    return at(run(fmt::format("{{currentOp: 1, $db: 'admin', {}}}", filter)), "inprog");
  }

  // Returns once `work`, on a thread of its own, is the one operation that waits.
  std::future<ErrorCode> waiting(const std::function<void()>& work) {
    std::future<ErrorCode> done = std::async(std::launch::async, error_of, work);
    while (operations("waitingForLock: true").as_array().empty()) std::this_thread::yield();
    return done;
  }

  void kill(const bson::Value& id) { run(fmt::format("{{killOp: 1, op: {}, $db: 'admin'}}", id.as_int32())); }
  bson::Value figure(std::string_view path) { return at(run("{contention: 1}"), path); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(contention, HotCoupon)

BOOST_AUTO_TEST_CASE(a_first_statement_waits_for_the_holder_and_builds_on_its_commit) {
  run(taking(starting('a', 1)));
  auto second = waiting([&] { run(taking(starting('b', 1))); });

  commit('a', 1);
  BOOST_TEST(second.get() == no_error);
  commit('b', 1);

  BOOST_TEST(stock() == value("8"));
  BOOST_TEST(figure("hottest.0._id") == value("'hot'"));
  for (const char* one : {"conflicts", "waits", "retriesSucceeded"}) BOOST_TEST(figure(one) == value("1L"));
  BOOST_TEST(figure("aborts") == value("0L"));
}

BOOST_AUTO_TEST_CASE(with_no_wait_a_conflict_fails_at_once_and_names_its_document) {
  run("{setParameter: 1, conflictWaitMs: 0, $db: 'admin'}");
  run(taking(starting('a', 1)));

  const bson::Document reply = reply_to(document(taking(starting('b', 1))));

  BOOST_TEST(reply["errInfo"] == value("{ns: 'test.c', _id: 'hot'}"));
  BOOST_TEST(reply["errmsg"].as_string().find(R"(_id "hot" in test.c)") != std::string_view::npos);
  BOOST_TEST(figure("waits") == value("0L"));
  BOOST_TEST(figure("hottest.0.aborts") == value("1L"));
}

BOOST_AUTO_TEST_CASE(a_stalled_holder_delays_each_attempt_by_one_wait) {
  instance().parameters.conflict_wait_ms = 1;
  run(taking(starting('a', 1)));

  for (const int attempt : {1, 2, 3})
    BOOST_TEST(error_from(taking(starting('b', attempt))) == ErrorCode::WriteConflict);

  BOOST_TEST(figure("waits") == value("3L"));
}

BOOST_AUTO_TEST_CASE(a_later_statement_never_waits_so_two_transactions_cannot_deadlock) {
  const auto inserting = [](const std::string& fields) {
    return "{insert: 'c', documents: [{_id: 2}], " + fields + "}";
  };
  run(taking(starting('a', 1)));
  run(inserting(starting('b', 1)));

  BOOST_TEST(error_from(inserting(continuing('a', 1))) == ErrorCode::WriteConflict);
  run(taking(continuing('b', 1)));
  commit('b', 1);
  BOOST_TEST(stock() == value("9"));
}

BOOST_AUTO_TEST_CASE(a_session_that_lost_queues_before_its_snapshot_until_it_stops_writing_the_document) {
  const auto begin_with_read = [&](int number) { run("{find: 'c', " + starting('b', number) + "}"); };
  begin_with_read(1);
  run(taking());
  BOOST_TEST(error_from(taking(continuing('b', 1))) == ErrorCode::WriteConflict);

  run(taking(starting('a', 1)));
  auto retry = waiting([&] { begin_with_read(2); });
  commit('a', 1);
  BOOST_TEST(retry.get() == no_error);
  run(taking(continuing('b', 2)));
  commit('b', 2);
  BOOST_TEST(figure("retriesSucceeded") == value("1L"));

  begin_with_read(3);
  commit('b', 3);
  run(taking(starting('a', 2)));
  begin_with_read(4);
  BOOST_TEST(figure("waits") == value("1L"));
}

BOOST_AUTO_TEST_CASE(current_op_shows_who_holds_and_who_waits_and_kill_op_stops_either) {
  run(taking(starting('a', 1)));
  auto killed = waiting([&] { run(taking("comment: 'r1'")); });

  const bson::Value waiter = operations("'command.comment': 'r1'");
  const bson::Value holder = operations("type: 'idleSession'");
  BOOST_TEST(at(waiter.as_document(), "0.waitingFor._id") == value("'hot'"));
  BOOST_TEST(at(waiter.as_document(), "0.waitingFor.heldBy.0") == at(holder.as_document(), "0.opid"));
  BOOST_TEST(at(holder.as_document(), "0.holds") == value("[{ns: 'test.c', _id: 'hot', waiting: 1}]"));
  kill(at(waiter.as_document(), "0.opid"));
  BOOST_TEST(killed.get() == ErrorCode::Interrupted);

  auto drop = waiting([&] { run("{drop: 'c'}"); });
  BOOST_TEST(at(operations("'command.drop': 'c'").as_document(), "0.waitingFor.ns") == value("'test.c'"));
  kill(at(holder.as_document(), "0.opid"));
  BOOST_TEST(drop.get() == no_error);
  BOOST_TEST(error_of([&] { commit('a', 1); }) == ErrorCode::NoSuchTransaction);
}

BOOST_AUTO_TEST_CASE(only_a_write_that_found_its_document_counts_as_a_failed_guard) {
  update("{_id: 'hot', stock: 11}", "{$set: {x: 1}}");
  run("{findAndModify: 'c', query: {_id: 'hot', stock: 12}, remove: true}");
  update("{_id: 'absent', stock: 10}", "{$set: {x: 1}}");
  update("{_id: 'hot', stock: 10}", "{$set: {x: 1}}");
  find("{_id: 'hot', stock: 13}");

  BOOST_TEST(figure("failedGuards") == value("2L"));
  BOOST_TEST(figure("hottest.0.failedGuards") == value("2L"));
}

BOOST_AUTO_TEST_CASE(a_hot_document_stays_listed_among_more_cold_ones_than_are_kept) {
  fill(2000, [](int /*id*/, bson::Builder& /*fields*/) {});
  for (int id = 0; id < 2000; ++id) {
    update(fmt::format("{{_id: {}, stock: -1}}", id % 50 == 0 ? "'hot'" : std::to_string(id)), "{$set: {x: 1}}");
  }

  const bson::Document report = run("{contention: 1, limit: 10000}");
  BOOST_TEST(report["hottest"].as_array().size() == query::Contention::max_documents);
  BOOST_TEST(at(report, "hottest.0._id") == value("'hot'"));
  BOOST_TEST(at(report, "hottest.0.failedGuards") == value("40L"));
}

BOOST_AUTO_TEST_CASE(server_status_counts_transactions_and_those_that_expired) {
  run(taking(starting('a', 1)));
  commit('a', 1);
  run(taking(starting('a', 2)));
  instance().expire_idle(steady_ms() + 61'000);

  const bson::Document status = run("{serverStatus: 1, mem: 0}");
  BOOST_TEST(status["transactions"] ==
             value("{currentOpen: 0L, totalAborted: 1L, totalCommitted: 1L, totalStarted: 2L}"));
  BOOST_TEST(at(status, "contention.expiredTransactions") == value("1L"));
  BOOST_TEST(at(status, "opcounters.update") == value("2L"));
  BOOST_TEST(!status.contains("mem"));
}

BOOST_AUTO_TEST_CASE(a_log_line_is_json_with_no_control_character_whatever_it_quotes) {
  bson::Builder attributes;
  attributes.add("comment", "a\n\x1B[2J\x7F\xC2\x9B").add("broken", "\xFF").add("long", std::string(100'000, 'x'));

  const std::string line = query::log_line(query::Severity::Information, "C", "m", attributes.finish_view());

  BOOST_TEST(std::ranges::all_of(line, [](char byte) { return byte >= ' ' && byte <= '~'; }));
  BOOST_TEST(bson::from_json(line)["attr"] ==
             value(R"json({comment: "a\n\u001b[2J\u007f\u009b", broken: '(string)', long: '(string)'})json"));
}

BOOST_AUTO_TEST_CASE(the_log_drops_what_exceeds_its_rate_and_then_says_how_much) {
  query::RateLimit limit;
  for (const bool passes : {true, true, false, false, false}) BOOST_TEST(limit.admit(5000, 2).has_value() == passes);
  BOOST_TEST(limit.admit(6000, 2).value() == 3);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
