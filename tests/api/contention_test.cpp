#include "tests/api/fixture.h"

// What Sheaf has beyond MongoDB.
namespace sheaf::test {
namespace {

// Each of two transactions sees the collection empty, and inserts.
ErrorCode second_of_two_sole_inserts(const Collection& items, Isolation isolation) {
  items.create_index({{"n", 1}});
  const Client client = items.database().client();
  Transaction first = client.begin_transaction({.isolation = isolation});
  Transaction second = client.begin_transaction({.isolation = isolation});
  for (Transaction* transaction : {&first, &second}) {
    if (!items.find_one(*transaction, {})) items.insert_one(*transaction, {{"n", 1}});
  }
  first.commit();
  return error_of([&] { second.commit(); });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(contention, ApiFixture)

BOOST_AUTO_TEST_CASE(only_a_serializable_transaction_notices_a_phantom) {
  BOOST_TEST(second_of_two_sole_inserts(database["a"], Isolation::Default) == no_error);
  BOOST_TEST(second_of_two_sole_inserts(database["b"], Isolation::Serializable) == ErrorCode::WriteConflict);
}

BOOST_AUTO_TEST_CASE(a_store_can_be_serializable_by_default) {
  const Database strict = open_in_memory({.serializable = true})["test"];
  BOOST_TEST(second_of_two_sole_inserts(strict["a"], Isolation::Default) == ErrorCode::WriteConflict);
  BOOST_TEST(second_of_two_sole_inserts(strict["b"], Isolation::Snapshot) == no_error);
}

BOOST_AUTO_TEST_CASE(the_report_names_the_document_whose_guard_failed) {
  items.insert_one({{"_id", 7}, {"version", 2}});
  std::ignore = guarded_update(items, 7, 1, {{"$set", {{"paid", true}}}});

  const std::vector<HotSpot> hottest = client.contention(256).hottest;
  const auto spot = std::ranges::find(hottest, database.name() + ".items", &HotSpot::collection);
  BOOST_REQUIRE(spot != hottest.end());
  BOOST_CHECK(spot->id == 7 && spot->counts.failed_guards == 1);
}

BOOST_AUTO_TEST_CASE(the_log_gives_the_comment_the_document_and_the_outcome_and_no_other_value) {
  std::vector<std::string> lines;
  const Client logged = open_in_memory({.conflict_wait_ms = INT32_MAX,  // One thread never waits for itself.
                                        .on_contention = [&](std::string_view line) { lines.emplace_back(line); },
                                        .slow_ms = INT32_MAX});
  const Collection cards = logged["shop"]["cards"].with_comment("request 42");
  cards.insert_one({{"_id", 7}, {"number", "secret"}});
  Transaction first = logged.begin_transaction();
  Transaction second = logged.begin_transaction();
  cards.delete_one(first, {{"number", "secret"}});
  CHECK_FAILS(WriteConflict, cards.delete_one(second, {{"number", "secret"}}));

  BOOST_REQUIRE(lines.size() == 1U);
  BOOST_TEST(lines[0].find("secret") == std::string::npos);
  const Value said = Document::from_json(lines[0])["attr"];
  CHECK_EQUALS(array(said["comment"], said["ns"], said["_id"], said["outcome"]),
               array("request 42", "shop.cards", 7, "WriteConflict"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
