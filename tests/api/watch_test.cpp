#include "tests/api/fixture.h"

namespace sheaf::test {
namespace {

Array take(ChangeStream& stream, int count, std::string_view field) {
  std::vector<Value> taken;
  while (std::ssize(taken) < count) taken.push_back(stream.next().value_or(Document())[field]);
  return Array::from(taken);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(watch, ApiFixture)

BOOST_AUTO_TEST_CASE(a_stream_reports_each_kind_of_write_and_ends_with_its_collection) {
  ChangeStream stream = items.watch();
  items.insert_one({{"_id", 1}});
  items.update_one({{"_id", 1}}, {{"$set", {{"n", 1}}}});
  items.update_one({{"_id", 1}}, {{"$set", {{"n", 1}}}});  // Changes nothing.
  items.replace_one({{"_id", 1}}, {{"n", 2}});
  items.delete_one({{"_id", 1}});
  items.drop();

  CHECK_EQUALS(take(stream, 6, "operationType"), array("insert", "update", "replace", "delete", "drop", "invalidate"));
  BOOST_TEST(!stream.next().has_value());
  CHECK_FAILS(InvalidResumeToken, items.watch({}, {.resume_after = stream.resume_token()}));
  ChangeStream successor = items.watch({}, {.start_after = stream.resume_token()});
  items.insert_one({{"_id", 2}});
  CHECK_EQUALS(take(successor, 1, "fullDocument"), array({{"_id", 2}}));
}

BOOST_AUTO_TEST_CASE(an_update_is_described_by_its_paths) {
  items.insert_one({{"_id", 1}, {"a", {{"b", 1}, {"c", 1}}}, {"list", array(1)}});
  ChangeStream stream = items.watch();
  items.update_one({}, {{"$inc", {{"a.b", 1}}}, {"$unset", {{"a.c", 1}}}, {"$push", {{"list", 2}}}});

  const Value description = take(stream, 1, "updateDescription")[0];
  CHECK_EQUALS(description["updatedFields"], {{"a.b", 2}, {"list.1", 2}});
  CHECK_EQUALS(description["removedFields"], array("a.c"));
}

BOOST_AUTO_TEST_CASE(events_come_in_commit_order_with_a_transactions_together) {
  ChangeStream stream = database.watch(array({{"$project", {{"id", "$documentKey._id"}}}}));
  Transaction slow = client.begin_transaction();
  Transaction aborted = client.begin_transaction();
  Transaction quick = client.begin_transaction();
  items.insert_one(slow, {{"_id", 3}});
  items.insert_one(quick, {{"_id", 1}});
  items.insert_one(aborted, {{"_id", 0}});
  items.insert_one(slow, {{"_id", 4}});
  items.insert_one(quick, {{"_id", 2}});
  aborted.abort();
  quick.commit();
  slow.commit();

  CHECK_EQUALS(take(stream, 4, "id"), array(1, 2, 3, 4));
}

BOOST_AUTO_TEST_CASE(a_lookup_shows_the_present_and_images_show_the_moment) {
  database.run_command({{"collMod", "items"}, {"changeStreamPreAndPostImages", {{"enabled", true}}}});
  items.insert_one({{"_id", 1}, {"n", 0}});
  ChangeStream looking = items.watch({}, {.full_document = Image::Lookup});
  ChangeStream keeping =
      items.watch({}, {.full_document = Image::Required, .full_document_before_change = Image::Required});
  items.update_one({}, {{"$inc", {{"n", 1}}}});
  items.update_one({}, {{"$inc", {{"n", 1}}}});

  CHECK_EQUALS(take(looking, 1, "fullDocument")[0]["n"], 2);
  const Document event = keeping.next().value_or(Document());
  CHECK_EQUALS(array(event["fullDocumentBeforeChange"]["n"], event["fullDocument"]["n"]), array(0, 1));
}

BOOST_AUTO_TEST_CASE(a_required_image_that_was_not_kept_is_an_error) {
  items.insert_one({{"_id", 1}});
  ChangeStream stream = items.watch({}, {.full_document_before_change = Image::Required});
  items.delete_one({});

  CHECK_FAILS(NoMatchingDocument, stream.next());
}

BOOST_AUTO_TEST_CASE(a_token_resumes_in_the_middle_of_a_commit) {
  ChangeStream stream = items.watch();
  client.with_transaction([&](Transaction& transaction) {
    for (const int id : {1, 2, 3}) items.insert_one(transaction, {{"_id", id}});
  });
  take(stream, 1, "_id");

  ChangeStream resumed = items.watch({}, {.resume_after = stream.resume_token()});
  CHECK_EQUALS(take(resumed, 2, "documentKey"), array({{"_id", 2}}, {{"_id", 3}}));
}

BOOST_AUTO_TEST_CASE(a_pipeline_must_leave_the_token_alone) {
  ChangeStream stream = items.watch(array({{"$project", {{"_id", 0}}}}));
  items.insert_one({{"_id", 1}});

  CHECK_FAILS(ChangeStreamFatalError, stream.next());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
