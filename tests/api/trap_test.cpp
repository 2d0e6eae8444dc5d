#include "tests/api/fixture.h"

namespace sheaf::test {

BOOST_FIXTURE_TEST_SUITE(traps, ApiFixture)

BOOST_AUTO_TEST_CASE(asking_whether_a_cursor_is_empty_consumes_nothing_and_reading_does) {
  items.insert_many({{{"_id", 1}}, {{"_id", 2}}, {{"_id", 3}}});
  Cursor cursor = items.find({}, {.sort = {{"_id", 1}}, .batch_size = 1});
  BOOST_TEST((cursor.begin() != cursor.end() && cursor.begin() != cursor.end()));
  BOOST_TEST((*cursor.begin())["_id"] == 1);
  BOOST_TEST((cursor.begin() != cursor.end()));
  BOOST_TEST(cursor.to_vector().size() == 2U);
  BOOST_TEST((cursor.begin() == cursor.end()));
}

BOOST_AUTO_TEST_CASE(a_stream_can_be_polled_and_heeds_its_time_limit) {
  ChangeStream stream = items.with_time_limit(300).watch({}, {.max_await_ms = 3'600'000});
  BOOST_TEST(!stream.poll());
  CHECK_FAILS(MaxTimeMSExpired, stream.next());

  items.insert_one({{"_id", 1}});
  BOOST_TEST((stream.begin() != stream.end()));
  BOOST_TEST((*items.watch({}, {.resume_after = stream.resume_token()}).next())["documentKey"]["_id"] == 1);
  BOOST_TEST((*stream.poll())["documentKey"]["_id"] == 1);
}

BOOST_AUTO_TEST_CASE(another_thread_cancels_a_stream) {
  ChangeStream stream = items.watch({}, {.max_await_ms = 3'600'000});
  auto reader = std::async(std::launch::async, [&] { return error_of([&] { stream.next(); }); });
  const auto is_waiting = [&] {
    return !client["admin"]
                .run_command({{"currentOp", 1}, {"command.getMore", {{"$exists", true}}}})["inprog"]
                .as_array()
                .empty();
  };
  while (!is_waiting()) std::this_thread::yield();
  stream.cancel();
  BOOST_TEST(reader.get() == ErrorCode::Interrupted);
  CHECK_FAILS(Interrupted, stream.poll());
}

BOOST_AUTO_TEST_CASE(a_nested_transaction_on_the_same_document_is_a_deadlock) {
  items.insert_many({{{"_id", 1}}, {{"_id", 2}}});
  const auto increment = [&](Transaction& txn, int id) {
    items.update_one(txn, {{"_id", id}}, {{"$inc", {{"n", 1}}}});
  };
  const auto nest = [&](int inner_id) {
    client.with_transaction([&](Transaction& outer) {
      increment(outer, 1);
      client.with_transaction([&](Transaction& inner) { increment(inner, inner_id); });
    });
  };
  CHECK_FAILS(WouldDeadlock, nest(1));
  nest(2);
  BOOST_TEST(items.count_documents({{"n", 1}}) == 2);
}

BOOST_AUTO_TEST_CASE(a_transaction_that_keeps_losing_to_its_own_nested_one_is_a_deadlock) {
  const Client embedded = open_in_memory();
  const Collection counters = embedded["test"]["counters"];
  counters.insert_one({{"_id", 1}});
  const auto increment = [&](Transaction& txn) { counters.update_one(txn, {}, {{"$inc", {{"n", 1}}}}); };
  CHECK_FAILS(WouldDeadlock, embedded.with_transaction([&](Transaction& outer) {
    std::ignore = counters.find_one(outer);
    embedded.with_transaction(increment);
    increment(outer);
  }));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
