#include "query/service/instance.h"
#include "query/service/repair/backup.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {

BOOST_FIXTURE_TEST_SUITE(deployment, TemporaryDatabase)

BOOST_AUTO_TEST_CASE(cursors_and_sessions_beyond_their_limits_are_refused) {
  fill(3, [](int /*id*/, bson::Builder& /*fields*/) {});
  run("{setParameter: 1, maxCursors: 1, $db: 'admin'}");
  run("{setParameter: 1, maxSessions: 1, $db: 'admin'}");
  run("{find: 'c', batchSize: 1}");
  run("{insert: 'c', documents: [{}], " + starting('A', 1) + "}");

  BOOST_TEST(error_from("{find: 'c', batchSize: 1}") == ErrorCode::TooManyCursors);
  BOOST_TEST(error_from("{find: 'c'}") == no_error);
  BOOST_TEST(error_from("{insert: 'c', documents: [{}], " + starting('B', 1) + "}") ==
             ErrorCode::TooManyLogicalSessions);
}

BOOST_AUTO_TEST_CASE(a_backup_that_was_cut_short_refuses_to_open) {
  insert("{}");
  const TemporaryDirectory copy;
  Interrupt interrupt;
  interrupt.trigger(ErrorCode::Interrupted);

  BOOST_TEST(error_of([&] { query::back_up(instance().catalog, copy.path(), interrupt); }) == ErrorCode::Interrupted);
  BOOST_TEST(error_of([&] { query::Instance(copy.path()); }) == ErrorCode::UnsupportedFormat);
}

BOOST_AUTO_TEST_CASE(the_change_log_costs_nothing_until_a_stream_and_then_stays_on) {
  insert("{_id: 1}");
  BOOST_TEST(!instance().engine.change_log().is_on());
  const std::string from_the_start = "{$changeStream: {startAtOperationTime: {$timestamp: {t: 1, i: 0}}}}";
  BOOST_TEST(error_from("{aggregate: 'c', pipeline: [" + from_the_start + "], cursor: {}}") ==
             ErrorCode::ChangeStreamHistoryLost);

  reopen();
  BOOST_TEST(instance().engine.change_log().is_on());
}

BOOST_AUTO_TEST_CASE(a_stream_that_the_trimming_overtakes_fails_instead_of_skipping) {
  const bson::Document opened = run("{aggregate: 'c', pipeline: [{$changeStream: {}}], cursor: {}}");
  fill(1000, [](int /*id*/, bson::Builder& /*fields*/) {});
  instance().engine.change_log().trim(1000, instance().shutdown);

  bson::Builder more;
  more.add("getMore", at(opened, "cursor.id")).add("collection", "c");
  const bson::Document reply = reply_to(more.finish_view());
  BOOST_TEST(reply["codeName"] == value("'ChangeStreamHistoryLost'"));
  BOOST_TEST(reply["errorLabels"] == value("['NonResumableChangeStreamError']"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
