// Each allocation of a write fails in turn. What the reply says of the write must be true, now and after reopening.
#include <fmt/format.h>

#include <map>

#include "engine/bson/json.h"
#include "query/commands/commands.h"
#include "query/service/instance.h"
#include "query/service/request.h"
#include "sheaf/sheaf.h"
#include "tests/reliability/allocation/failing_allocator.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

using Span = FailingAllocations::Span;

enum class Outcome { Done, NotDone, Unknown };

struct Starved : TemporaryDatabase {
  Starved() { run("{aggregate: 'c', pipeline: [{$changeStream: {}}], cursor: {}}"); }

  // RocksDB allocates in the destructor of an iterator that has outlived a compaction, which nothing could survive. So
  // none may run in the background.
  void compact() { run("{compactStore: 1, $db: 'admin'}"); }

  void set_up() {
    for (const char* collection : {"c", "new"}) run(fmt::format("{{drop: '{}', writeConcern: {{w: 1}}}}", collection));
    run("{createIndexes: 'c', indexes: [{key: {n: 1}, name: 'n', unique: true}, {key: {tags: 1}, name: 'tags'}], "
        "writeConcern: {w: 1}}");
    run(fmt::format(
        "{{insert: 'c', documents: [{{_id: 1, n: 1, pad: '{}'}}, {{_id: 2, n: 2}}], writeConcern: {{w: 1}}}}",
        std::string(5000, 'x')));
  }

  std::string state() {
    std::string all;
    for (const char* name : {"c", "new"}) {
      all += results(fmt::format("{{find: '{}'}}", name)).bytes();
      all += at(reply_to(document(fmt::format("{{listIndexes: '{}'}}", name))), "cursor.firstBatch").bytes();
      const bson::Document found = reply_to(document(fmt::format("{{validate: '{}'}}", name)));
      BOOST_CHECK_MESSAGE(found["valid"].is_truthy() || found["code"] == value("26"), bson::to_relaxed_json(found));
    }
    return all;
  }

  Outcome send(std::string_view fields, std::int64_t successes, Span span) {
    const bson::Document command = document(fmt::format("{{{}}}", fields));
    bson::Builder out;
    try {
      const FailingAllocations failing(successes, span);
      query::run_command(instance(), {.command = command}, out);
    } catch (const std::bad_alloc&) {
      return Outcome::Unknown;
    }
    const bson::Document reply = out.finish();
    if (reply["ok"].is_truthy() && !reply.contains("writeErrors")) return Outcome::Done;
    const ErrorCode code{reply["code"].is_number() ? reply["code"].as_int32() : 0};
    BOOST_CHECK_MESSAGE(code == ErrorCode::ExceededMemoryLimit || code == ErrorCode::CommitOutcomeUnknown,
                        bson::to_relaxed_json(reply));
    return code == ErrorCode::CommitOutcomeUnknown ? Outcome::Unknown : Outcome::NotDone;
  }

  // `prepare` gives the fields of the command, after any commands that must come first.
  void check_every_allocation(const std::function<std::string()>& prepare) {
    set_up();
    const std::string before = state();
    BOOST_TEST_REQUIRE((send(prepare(), INT64_MAX - 1, Span::Once) == Outcome::Done));
    const std::string after = state();
    run("{killAllSessions: []}");
    std::map<Outcome, int> counts;
    for (const Span span : {Span::Once, Span::Lasting}) {
      bool has_failed = true;
      for (std::int64_t successes = 0; has_failed; ++successes) {
        BOOST_TEST_INFO_SCOPE("after " << successes << (span == Span::Once ? " once" : " lasting"));
        set_up();
        const Outcome outcome = send(prepare(), successes, span);
        has_failed = FailingAllocations::has_failed();
        ++counts[outcome];
        const auto check_is_true = [&] {
          const std::string now = state();
          BOOST_REQUIRE((outcome != Outcome::Done && now == before) || (outcome != Outcome::NotDone && now == after));
        };
        check_is_true();
        run("{killAllSessions: []}");
        if (instance().engine.store().is_abandoned()) {
          BOOST_REQUIRE(outcome == Outcome::Unknown);
          BOOST_TEST(error_from("{update: 'c', updates: [{q: {_id: 1}, u: {n: 9}, upsert: true}]}") ==
                     ErrorCode::ExceededMemoryLimit);
        } else if (successes % 16 != 0) {
          continue;
        }
        reopen();
        compact();
        check_is_true();
      }
    }
    BOOST_TEST((counts[Outcome::Done] > 0 && counts[Outcome::NotDone] > 0 && counts[Outcome::Unknown] > 0));
  }

  void check_every_allocation(std::string_view fields) {
    check_every_allocation([&] { return fmt::format("{}, $db: 'test'", fields); });
  }

  int number = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(out_of_memory, Starved)

BOOST_AUTO_TEST_CASE(in_an_insert) {
  check_every_allocation("insert: 'c', documents: [{_id: 3, n: 3, tags: [1, 2]}, {_id: 4}]");
}

BOOST_AUTO_TEST_CASE(in_an_insert_that_creates_its_collection) {
  check_every_allocation("insert: 'new', documents: [{_id: 1}]");
}

BOOST_AUTO_TEST_CASE(in_a_retryable_update) {
  check_every_allocation([&] {
    return "update: 'c', updates: [{q: {_id: 1}, u: {$inc: {n: 5}}}], $db: 'test', " + retryable('A', ++number);
  });
}

BOOST_AUTO_TEST_CASE(in_a_delete_of_many) {
  check_every_allocation("delete: 'c', deletes: [{q: {n: {$gt: 0}}, limit: 0}]");
}

BOOST_AUTO_TEST_CASE(in_a_drop) { check_every_allocation("drop: 'c'"); }

BOOST_AUTO_TEST_CASE(in_an_index_build) {
  check_every_allocation("createIndexes: 'c', indexes: [{key: {pad: 1}, name: 'pad'}]");
}

BOOST_AUTO_TEST_CASE(in_the_commit_of_a_serializable_transaction_beside_another) {
  check_every_allocation([&] {
    ++number;
    for (const char session : {'A', 'B'}) {
      run("{find: 'c', readConcern: {level: 'serializable'}, " + starting(session, number) + "}");
    }
    run("{update: 'c', updates: [{q: {}, u: {$inc: {n: 5}}, multi: true}], " + continuing('A', number) + "}");
    return "commitTransaction: 1, $db: 'admin', " + continuing('A', number);
  });
}

BOOST_AUTO_TEST_CASE(a_statement_that_runs_out_leaves_its_transaction_whole_or_aborted) {
  set_up();
  for (std::int64_t successes = 0; successes == 0 || FailingAllocations::has_failed(); ++successes) {
    run("{insert: 'c', documents: [{_id: 3, n: 3}], " + starting('A', ++number) + "}");
    const Outcome outcome =
        send("insert: 'c', documents: [{_id: 4, n: 4}, {_id: 5, n: 5}], $db: 'test', " + continuing('A', number),
             successes, Span::Once);
    const bool has_committed = error_of([&] { commit('A', number); }) == no_error;
    const std::size_t expected = !has_committed ? 2 : outcome == Outcome::Done ? 5 : 3;
    BOOST_TEST(find().as_array().size() == expected, successes);
    state();
    run("{delete: 'c', deletes: [{q: {n: {$gt: 2}}, limit: 0}], writeConcern: {w: 1}}");
    if (successes % 16 == 0) compact();
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(a_transaction_of_the_library_that_runs_out_of_memory_is_reported_truthfully) {
  const TemporaryDirectory directory;
  std::optional<Client> client = open(directory.path(), {.sync = false});
  for (std::int64_t successes = 0; successes == 0 || FailingAllocations::has_failed(); ++successes) {
    const auto count = [&] { return (*client)["test"]["c"].count_documents({{"round", successes}}); };
    Outcome outcome = Outcome::Done;
    try {
      const Collection items = (*client)["test"]["c"];
      const FailingAllocations failing(successes, Span::Once);
      Transaction transaction = client->begin_transaction();
      for (int turn = 0; turn < 2; ++turn) items.insert_one(transaction, {{"round", successes}});
      transaction.commit();
    } catch (const Error& error) {
      outcome = error.has_label("UnknownTransactionCommitResult") ? Outcome::Unknown : Outcome::NotDone;
    } catch (const std::bad_alloc&) {
      outcome = Outcome::Unknown;
    }
    if (outcome == Outcome::Unknown) {
      client.reset();
      client = open(directory.path(), {.sync = false});
      client->compact();
    }
    BOOST_TEST(((outcome != Outcome::Done && count() == 0) || (outcome != Outcome::NotDone && count() == 2)),
               successes);
  }
}

}  // namespace sheaf::test
