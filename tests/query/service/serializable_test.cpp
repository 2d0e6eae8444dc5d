#include <fmt/format.h>

#include <map>
#include <random>

#include "query/service/instance.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

// Each session runs one transaction.
struct Transactions : TemporaryDatabase {
  Transactions() {
    instance().parameters.conflict_wait_ms = 0;
    run("{create: 'notes'}");
  }

  std::string in(char session, std::string_view command) {
    const bool starts = started.find(session) == std::string::npos;
    started += session;
    return fmt::format("{{{}, {}}}", command,
                       starts ? starting(session, number) + concern : continuing(session, number));
  }

  bson::Value read(char session, std::string_view filter, std::string_view options = "") {
    return results(in(session, fmt::format("find: 'c', filter: {} {}", filter, options)));
  }

  void add(char session, std::string_view one) { run(in(session, fmt::format("insert: 'c', documents: [{}]", one))); }

  ErrorCode outcome(char session) {
    return error_of([&] { commit(session, number); });
  }

  // Whether a transaction that has made this query is aborted by a later write.
  bool is_disturbed(std::string_view query, const std::string& write) {
    ++number;
    started.clear();
    results(in('a', query));
    run(in('a', "insert: 'notes', documents: [{}]"));
    run(write);
    return outcome('a') == ErrorCode::WriteConflict;
  }

  static std::string inserting(std::string_view one) { return fmt::format("{{insert: 'c', documents: [{}]}}", one); }

  // Each doctor sees the other on call, and goes off it.
  ErrorCode second_doctor_off_call() {
    run("{insert: 'c', documents: [{_id: 'a', on: true}, {_id: 'b', on: true}]}");
    for (const char doctor : {'a', 'b'}) BOOST_TEST(read(doctor, "{on: true}").as_array().size() == 2U);
    for (const char doctor : {'a', 'b'}) {
      run(in(doctor, fmt::format("update: 'c', updates: [{{q: {{_id: '{}'}}, u: {{on: false}}}}]", doctor)));
    }
    commit('a', number);
    return outcome('b');
  }

  std::string concern = ", readConcern: {level: 'serializable'}";
  std::string started;
  int number = 1;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(serializable, Transactions)

BOOST_AUTO_TEST_CASE(write_skew_is_stopped) { BOOST_TEST(second_doctor_off_call() == ErrorCode::WriteConflict); }

BOOST_AUTO_TEST_CASE(text_and_geospatial_searches_are_disturbed_only_by_what_they_would_have_found) {
  create_index("{t: 'text'}");
  create_index("{g: '2dsphere'}");
  fill(100, [](int id, bson::Builder& out) { out.add("t", "tea").open_array("g").push(id * 0.01).push(0).close(); });
  const std::string_view words = "find: 'c', filter: {$text: {$search: 'tea cake'}}";
  const std::string_view nearest = "find: 'c', filter: {g: {$nearSphere: [0.5, 0]}}, limit: 3";
  const std::string_view inside = "find: 'c', filter: {g: {$geoWithin: {$centerSphere: [[0.5, 0], 0.001]}}}";

  for (const std::string_view query : {words, nearest, inside})
    BOOST_TEST(!is_disturbed(query, inserting("{t: 'milk', g: [120, 60]}")), query);
  BOOST_TEST(is_disturbed(words, inserting("{t: 'cakes'}")));
  for (const std::string_view query : {nearest, inside})
    BOOST_TEST(is_disturbed(query, inserting("{g: [0.501, 0]}")), query);
  BOOST_TEST(is_disturbed("find: 'c', filter: {g: {$geoIntersects: {$geometry: [40, 0]}}}",
                          inserting("{g: {type: 'LineString', coordinates: [[10, 0], [70, 0]]}}")));
}

BOOST_AUTO_TEST_CASE(scans_that_read_only_keys_or_skip_are_disturbed_by_what_changes_their_answers) {
  create_index("{g: 1, n: 1}");
  fill(40, [](int id, bson::Builder& out) { out.add("g", id % 2 * 2).add("n", id); });
  const auto setting = [](std::string_view change) {
    return fmt::format("{{update: 'c', updates: [{{q: {{_id: 0}}, u: {{$set: {}}}}}]}}", change);
  };
  const std::string covered = "find: 'c', filter: {g: 0}, projection: {n: 1, _id: 0}";
  const std::string firsts =
      "aggregate: 'c', cursor: {}, pipeline: [{$sort: {g: 1, n: 1}}, {$group: {_id: '$g', x: {$first: '$x'}}}]";

  BOOST_TEST(!is_disturbed(covered, setting("{x: 1}")));
  BOOST_TEST(is_disturbed(covered, setting("{n: 0.0}")));
  BOOST_TEST(is_disturbed(covered, inserting("{g: 0}")));
  BOOST_TEST(!is_disturbed(firsts, setting("{x: 2}")));  // The document just inserted now comes first.
  BOOST_TEST(is_disturbed(firsts, "{update: 'c', updates: [{q: {_id: 1}, u: {$set: {x: 2}}}]}"));
  BOOST_TEST(is_disturbed(firsts, inserting("{g: 1}")));
  BOOST_TEST(is_disturbed(firsts, inserting("{g: 2, n: -1}")));
  BOOST_TEST(is_disturbed(firsts, inserting("{g: 3}")));
}

BOOST_AUTO_TEST_CASE(the_default_can_be_made_serializable) {
  instance().parameters.serializable_by_default = 1;
  concern = ", readConcern: {level: 'majority'}";
  BOOST_TEST(second_doctor_off_call() == ErrorCode::WriteConflict);
}

BOOST_AUTO_TEST_CASE(a_transaction_that_asks_for_a_snapshot_gets_one_whatever_the_default) {
  instance().parameters.serializable_by_default = 1;
  concern = ", readConcern: {level: 'snapshot'}";
  BOOST_TEST(second_doctor_off_call() == no_error);
}

BOOST_AUTO_TEST_CASE(a_phantom_gives_a_transient_error_that_names_it) {
  create_index("{room: 1}");
  for (const char session : {'a', 'b'}) BOOST_TEST(read(session, "{room: 7}") == value("[]"));
  add('a', "{_id: 'first', room: 7}");
  add('b', "{_id: 'second', room: 7}");
  commit('a', 1);

  const bson::Document reply = reply_to(document(in('b', "commitTransaction: 1, $db: 'admin'")));

  BOOST_TEST(reply["code"] == value("112"));
  BOOST_TEST(reply["errorLabels"] == value("['TransientTransactionError']"));
  BOOST_TEST(reply["errInfo"] == value("{ns: 'test.c', _id: 'first', index: '{room: 1}'}"));
  BOOST_TEST(run("{contention: 1}")["serializationFailures"] == value("1L"));
}

BOOST_AUTO_TEST_CASE(a_transaction_that_only_reads_always_commits) {
  insert("{_id: 1}");
  read('a', "{}");
  insert("{_id: 2}");
  BOOST_TEST(outcome('a') == no_error);
}

BOOST_AUTO_TEST_CASE(a_write_disturbs_exactly_the_queries_that_would_have_seen_it) {
  create_index("{n: 1}");
  create_index("{m: 1}");
  run("{insert: 'c', documents: [{_id: 1, n: 10, m: 0}, {_id: 2, n: 20, m: 0}, {_id: 3, n: 30, m: 0}]}");
  reopen();  // So that the first transaction loads the collection's state.

  BOOST_TEST(!is_disturbed("find: 'c', filter: {_id: 1}", inserting("{_id: 4}")));
  BOOST_TEST(is_disturbed("find: 'c', filter: {_id: 5}", inserting("{_id: 5}")));
  BOOST_TEST(!is_disturbed("find: 'c', filter: {n: {$in: [10, 30]}}", inserting("{n: 15}")));
  BOOST_TEST(is_disturbed("find: 'c', filter: {n: {$in: [10, 25]}}", inserting("{n: 25}")));
  BOOST_TEST(!is_disturbed("find: 'c', filter: {n: {$gt: 0}}, sort: {n: -1}, limit: 1", inserting("{n: 29}")));
  BOOST_TEST(is_disturbed("find: 'c', filter: {n: {$gt: 0}}, sort: {n: -1}, limit: 1", inserting("{n: 31}")));
  // The plan on `m` loses its trial, and what it read there does not count.
  BOOST_TEST(!is_disturbed("find: 'c', filter: {n: 30, m: 0}", "{delete: 'c', deletes: [{q: {_id: 1}, limit: 1}]}"));
  BOOST_TEST(is_disturbed("find: 'c', filter: {n: 20}", "{update: 'c', updates: [{q: {_id: 2}, u: {$set: {x: 1}}}]}"));
  BOOST_TEST(is_disturbed("aggregate: 'c', pipeline: [{$count: 'n'}], cursor: {}", inserting("{}")));
  BOOST_TEST(is_disturbed("find: 'absent'", "{insert: 'absent', documents: [{}]}"));
  // The first array of an index matches with no key between the bounds.
  BOOST_TEST(is_disturbed("find: 'c', filter: {n: {$gt: 50, $lt: 60}}", inserting("{n: [40, 70]}")));
}

BOOST_AUTO_TEST_CASE(interleaved_transactions_read_what_they_would_one_after_another) {
  std::mt19937 random(7);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto any_filter = [&] {
    const int n = below(30);
    const std::string filters[] = {fmt::format("{{_id: {}}}", n), fmt::format("{{n: {}}}", n),
                                   fmt::format("{{n: {{$gte: {}, $lt: {}}}}}", n, n + 3),
                                   fmt::format("{{n: {{$in: [{}, {}]}}}}", n, below(30))};
    return filters[below(4)];
  };
  const auto any_statement = [&](bool writes) {
    if (!writes) return fmt::format("find: 'c', filter: {}, sort: {{n: {}, _id: 1}}", any_filter(), below(2) * 2 - 1);
    if (below(4) == 0) return fmt::format("delete: 'c', deletes: [{{q: {}, limit: 0}}]", any_filter());
    return fmt::format("update: 'c', updates: [{{q: {{_id: {}}}, u: {{n: {}}}, upsert: true}}]", below(30), below(30));
  };
  const auto answer = [](bson::DocumentView reply) {
    return reply.contains("n") ? at(reply, "n") : at(reply, "cursor");
  };
  TemporaryDatabase serial;
  for (TemporaryDatabase* database : {&serial, static_cast<TemporaryDatabase*>(this)}) database->create_index("{n: 1}");

  int commits = 0;
  for (; number <= 150; ++number, started.clear()) {
    std::map<char, std::vector<std::pair<std::string, bson::Value>>> histories;
    for (int step = 0; step < 9; ++step) {
      const auto session = static_cast<char>('a' + step % 3);
      // Each ends with a write, since one that only reads takes its place at its snapshot and not at its commit.
      const std::string statement = step < 6 ? any_statement(step >= 3) : "insert: 'notes', documents: [{}]";
      histories[session].emplace_back(statement, answer(reply_to(document(in(session, statement)))));
    }
    for (const auto& [session, history] : histories) {
      if (outcome(session) != no_error) continue;
      ++commits;
      for (const auto& [statement, seen] : history) BOOST_REQUIRE(answer(serial.run("{" + statement + "}")) == seen);
    }
  }
  BOOST_TEST(commits > 300);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
