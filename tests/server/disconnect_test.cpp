#include <thread>

#include "query/service/instance.h"
#include "tests/server/client.h"

namespace sheaf::test {
namespace {

// An expression that takes `count` steps for each document.
std::string busy(int count) {
  return fmt::format(
      "{{$reduce: {{input: {{$range: [0, {{$add: ['$_id', {}]}}]}}, initialValue: 1, in: {{$max: ['$$value', 1]}}}}}}",
      count);
}

// It would take hours.
const std::string endless_filter =
    fmt::format("{{$expr: {{$reduce: {{input: {{$range: [0, 1000000]}}, initialValue: 1, in: {}}}}}}}", busy(100'000));

struct Disconnects : RunningServer {
  Disconnects() { insert("{_id: 1}"); }

  static std::string marked(std::string_view fields) {
    return fmt::format("{{{}, comment: 'it', $db: 'test'}}", fields);
  }

  void wait_until_running(bool wanted) {
    while (at(run("{currentOp: 1, 'command.comment': 'it', $db: 'admin'}"), "inprog.0").is_missing() == wanted) {
      std::this_thread::yield();
    }
  }

  std::string get_more_of(const std::string& command) {
    return fmt::format("getMore: {}L, collection: 'c'", at(run(command), "cursor.id").as_int64());
  }
};

struct CountingProbe final : DisconnectProbe {
  bool is_disconnected() const override { return ++calls == 0; }
  mutable int calls = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(disconnects, Disconnects)

BOOST_AUTO_TEST_CASE(a_read_stops_when_its_client_has_gone) {
  for (const std::string& command : {
           "find: 'c', filter: " + endless_filter,
           "count: 'c', query: " + endless_filter,
           "distinct: 'c', key: 'a', query: " + endless_filter,
           "aggregate: 'c', cursor: {}, pipeline: [{$match: " + endless_filter + "}]",
           "explain: {find: 'c', filter: " + endless_filter + "}",
           get_more_of("{find: 'c', batchSize: 0, filter: " + endless_filter + "}"),
           get_more_of("{aggregate: 'c', pipeline: [{$changeStream: {}}], cursor: {}}") + ", maxTimeMS: 2000000000",
       }) {
    {
      const Client leaving(server.port());
      leaving.send(message(marked(command)));
      wait_until_running(true);
    }
    wait_until_running(false);
  }
  BOOST_TEST(instance().cursors.size() == 0);
}

BOOST_AUTO_TEST_CASE(a_client_that_only_stops_sending_is_told_why_and_its_transaction_is_aborted) {
  client.send(message(marked("find: 'c', filter: " + endless_filter + ", " + starting('A', 1))));
  client.stop_sending();

  BOOST_TEST(client.receive()["codeName"] == value("'ClientDisconnect'"));
  BOOST_TEST(error_of([&] { commit('A', 1); }) == ErrorCode::NoSuchTransaction);
}

BOOST_AUTO_TEST_CASE(a_write_goes_on_without_its_client) {
  for (const std::string& command : {
           "update: 'c', updates: [{q: " + endless_filter + ", u: {}}]",
           "delete: 'c', deletes: [{q: " + endless_filter + ", limit: 0}]",
           "findAndModify: 'c', remove: true, query: " + endless_filter,
           "aggregate: 'c', cursor: {}, pipeline: [{$match: " + endless_filter + "}, {$out: 'd'}]",
           "aggregate: 'c', cursor: {}, pipeline: [{$match: " + endless_filter + "}, {$merge: 'd'}]",
       }) {
    const Client leaving(server.port());
    leaving.send(message(marked(command + ", maxTimeMS: 150")));
    leaving.stop_sending();
    const bson::Document reply = leaving.receive();
    BOOST_TEST(at(reply, reply.contains("writeErrors") ? "writeErrors.0.code" : "code") == value("50"));
  }
}

BOOST_AUTO_TEST_CASE(an_unacknowledged_write_is_applied_after_its_client_has_gone) {
  const std::string update = "update: 'c', updates: [{q: {}, u: [{$set: {n: " + busy(2'000'000) + "}}]}]";
  client.send(message(marked(update + ", writeConcern: {w: 0}"), more_to_come));
  client.stop_sending();

  BOOST_TEST(client.receive().empty());
  BOOST_TEST(find() == value("[{_id: 1, n: 1}]"));
}

BOOST_AUTO_TEST_CASE(a_server_that_stops_does_not_wait_for_an_endless_read_or_blame_its_client) {
  client.send(message(marked("find: 'c', filter: " + endless_filter)));
  wait_until_running(true);

  server.stop();

  BOOST_TEST(client.receive().empty());
}

BOOST_AUTO_TEST_CASE(the_first_check_of_an_operation_does_not_ask_the_socket) {
  const CountingProbe probe;
  Interrupt interrupt;
  interrupt.stop_on_disconnect(&probe);
  interrupt.check();
  BOOST_TEST(probe.calls == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
