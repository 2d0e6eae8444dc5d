#include <fmt/format.h>

#include "query/service/instance.h"
#include "tests/support/paused_thread.h"
#include "tests/support/temporary_database.h"

// Writes that are large enough to be cut into batches, whose commits overlap.
namespace sheaf::test {
namespace {

struct Batches : TemporaryDatabase {
  // The elements that `element` gives for the numbers below `count`, to be put between brackets.
  template <class Element>
  static std::string list_of(int count, Element element) {
    std::string text;
    for (int number = 0; number < count; ++number) text += (number > 0 ? ", " : "") + element(number);
    return text;
  }

  bson::Document reply(const std::string& command) { return reply_to(document(command + ", $db: 'test'}")); }

  int count(std::string_view filter = "{}") {
    return run(fmt::format("{{count: 'c', query: {}}}", filter))["n"].as_int32();
  }
  bool is_valid() { return run("{validate: 'c'}")["valid"].as_bool(); }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(batched_writes, Batches)

BOOST_AUTO_TEST_CASE(an_insert_stops_exactly_at_a_duplicate_of_any_earlier_document) {
  for (const int position : {1, 127, 128, 129, 256, 300, 999}) {
    for (const int earlier : {0, position - 1}) {
      for (const bool is_ordered : {true, false}) {
        BOOST_TEST_INFO_SCOPE(position << " repeats " << earlier << ", ordered: " << is_ordered);
        run("{drop: 'c'}");
        run("{create: 'c'}");
        const auto element = [&](int at) {
          return fmt::format("{{_id: {}}}", (at == position ? earlier : at) * 7919 % 1000);
        };

        const bson::Document result =
            reply(fmt::format("{{insert: 'c', documents: [{}], ordered: {}", list_of(1000, element), is_ordered));

        BOOST_TEST(result["n"].as_int32() == (is_ordered ? position : 999));
        BOOST_TEST(at(result, "writeErrors.0.index").as_int32() == position);
        BOOST_TEST(count("{_id: {$gte: 0}}") == result["n"].as_int32());
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_duplicate_is_found_whatever_is_known_of_the_index_from_memory) {
  const auto is_refused = [&](int id) {
    return error_from(fmt::format("{{insert: 'c', documents: [{{_id: {}}}]}}", id)) == ErrorCode::DuplicateKey;
  };
  fill(5000, [](int /*id*/, bson::Builder& /*out*/) {});
  for (const int id : {0, 2500, 4999}) BOOST_TEST(is_refused(id));
  reopen();
  for (const int id : {4999, 2500, 0}) BOOST_TEST(is_refused(id));
  BOOST_TEST((!is_refused(5000) && !is_refused(-1) && is_refused(5000) && is_refused(-1)));
}

BOOST_AUTO_TEST_CASE(a_transaction_still_sees_a_duplicate_that_was_the_first_thing_deleted_after_opening) {
  insert("{_id: 1}");
  reopen();
  run("{find: 'c', " + starting('a', 1) + "}");
  run("{delete: 'c', deletes: [{q: {}, limit: 0}]}");

  BOOST_TEST(error_from("{insert: 'c', documents: [{_id: 1}], " + continuing('a', 1) + "}") == ErrorCode::DuplicateKey);
}

BOOST_AUTO_TEST_CASE(a_multi_update_may_give_each_document_the_unique_key_that_the_one_before_has_freed) {
  create_index("{u: 1}", "unique: true");
  fill(2000, [](int id, bson::Builder& out) { out.add("u", id); });

  BOOST_TEST(run("{update: 'c', updates: [{q: {}, u: {$inc: {u: -1}}, multi: true}]}")["nModified"] == value("2000"));

  BOOST_TEST(count("{u: {$lt: 1999}}") == 2000);
  BOOST_TEST(is_valid());
}

BOOST_AUTO_TEST_CASE(a_large_multi_update_keeps_what_others_change_far_ahead_of_it) {
  fill(40'000, [](int /*id*/, bson::Builder& out) { out.add("n", 0); });
  PausedThread many(PausePoint::AfterRead,
                    [&] { run("{update: 'c', updates: [{q: {n: {$lt: 50}}, u: {$inc: {n: 1}}, multi: true}]}"); });

  update("{_id: 39000}", "{$inc: {n: 10}}");
  run("{update: 'c', updates: [{q: {_id: {$gte: 39500}}, u: {$inc: {n: 100}}, multi: true}]}");
  many.finish();

  BOOST_TEST(count("{n: 1}") == 39'499);
  BOOST_TEST(count("{n: 11}") == 1);
  BOOST_TEST(count("{n: 100}") == 500);
}

BOOST_AUTO_TEST_CASE(statements_that_share_commits_see_each_other_and_fail_alone) {
  insert("{_id: 'text', n: 'x'}");
  const auto element = [](int at) {
    return fmt::format("{{q: {{_id: {}}}, u: {{$inc: {{n: 1}}}}, upsert: true}}",
                       at == 500 ? "'text'" : std::to_string(at % 3));
  };
  const std::uint64_t commits = txn::Engine::commits_by_this_thread();

  const bson::Document result =
      reply(fmt::format("{{update: 'c', updates: [{}], ordered: false", list_of(1000, element)));

  BOOST_TEST(txn::Engine::commits_by_this_thread() - commits < 500U);
  BOOST_TEST(result["nModified"] == value("996"));
  BOOST_TEST(result["upserted"] == value("[{index: 0, _id: 0}, {index: 1, _id: 1}, {index: 2, _id: 2}]"));
  BOOST_TEST(at(result, "writeErrors.0.index") == value("500"));
  BOOST_TEST(find("{n: {$gt: 0}}") == value("[{_id: 0, n: 334}, {_id: 1, n: 333}, {_id: 2, n: 332}]"));
}

BOOST_AUTO_TEST_CASE(statements_that_shared_commits_are_applied_once_when_they_are_sent_again) {
  insert("{_id: 0, n: 0}");
  const std::string command = fmt::format(
      "{{update: 'c', updates: [{}], {}}}",
      list_of(300, [](int /*at*/) { return std::string("{q: {_id: 0}, u: {$inc: {n: 1}}}"); }), retryable('a', 1));

  BOOST_TEST(run(command)["nModified"] == value("300"));
  reopen();
  BOOST_TEST(run(command)["nModified"] == value("300"));

  BOOST_TEST(find() == value("[{_id: 0, n: 300}]"));
}

BOOST_AUTO_TEST_CASE(an_index_built_in_parts_has_every_entry_and_finds_a_duplicate_across_them) {
  instance().parameters.large_collection = 10;
  fill(1000, [](int id, bson::Builder& out) {
    out.add("u", id % 999);
    id == 998 ? out.open_array("a").push(1).push(2000).close() : out.add("a", id);
  });

  BOOST_TEST(error_of([&] { create_index("{u: 1}", "unique: true"); }) == ErrorCode::DuplicateKey);
  create_index("{a: 1}");

  reopen();
  BOOST_TEST(is_valid());
  BOOST_TEST(count("{a: {$gt: 1500, $lt: 5}}") == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
