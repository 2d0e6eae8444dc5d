#include <atomic>
#include <latch>

#include "tests/api/fixture.h"

namespace sheaf::test {
namespace {

struct Refused {};

struct Counter : ApiFixture {
  Counter() { items.insert_one({{"_id", 1}, {"n", 0}, {"state", "open"}, {"version", 1}}); }

  void add(Scope scope, int amount) const { items.update_one(scope, {{"_id", 1}}, {{"$inc", {{"n", amount}}}}); }
  std::int64_t count() const { return item(1)["n"].as_int64(); }

  // Another writer gets in first.
  void overtake(const Document& fields = {{"by", "another"}}) const {
    items.update_one({{"_id", 1}}, {{"$set", fields}, {"$inc", {{"version", 1}}}});
  }

  static Document one_more(const Document& current) { return {{"$set", {{"n", current["n"].as_int64() + 1}}}}; }

  const Document pay{{"$set", {{"state", "paid"}}}};
  const Guard while_open{.states = array("open")};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(transactions, Counter)

BOOST_AUTO_TEST_CASE(a_transaction_aborts_unless_it_is_committed) {
  {
    Transaction abandoned = client.begin_transaction();
    add(abandoned, 1);
    BOOST_TEST(items.count_documents(abandoned, {{"n", 1}}) == 1);
    BOOST_TEST(count() == 0);
  }
  Transaction first = client.begin_transaction();
  add(first, 10);
  Transaction moved = std::move(first);
  CHECK_FAILS(IllegalOperation, add(first, 1));  // NOLINT(bugprone-use-after-move)
  moved.commit();
  CHECK_FAILS(NoSuchTransaction, add(moved, 1));
  BOOST_TEST(count() == 10);
  client.begin_transaction().commit();
}

BOOST_AUTO_TEST_CASE(of_two_racing_transactions_the_second_gets_a_transient_conflict) {
  Transaction first = client.begin_transaction();
  Transaction second = client.begin_transaction();
  add(first, 1);
  const Error error = thrown_by([&] { add(second, 10); });
  BOOST_CHECK(error.code() == ErrorCode::WriteConflict && error.has_label("TransientTransactionError"));
  BOOST_CHECK(thrown_by([&] { second.commit(); }).has_label("TransientTransactionError"));
  first.commit();
  BOOST_TEST(count() == 1);
}

BOOST_AUTO_TEST_CASE(with_transaction_retries_a_conflict_until_its_time_is_up) {
  int attempts = 0;
  const auto work = [&](Transaction& txn) {
    const Document current = *items.find_one(txn, {{"_id", 1}});
    if (++attempts == 1) add(Scope::none(), 10);
    items.update_one(txn, {{"_id", 1}}, one_more(current));
    return current["n"].as_int64();
  };
  BOOST_TEST(client.with_transaction(work) == 10);
  BOOST_CHECK(attempts == 2 && count() == 11);
  attempts = 0;
  CHECK_FAILS(WriteConflict, client.with_transaction(work, {.retry_for_ms = 0}));
}

BOOST_AUTO_TEST_CASE(transactions_on_many_threads_lose_nothing) {
  together(4, [&](int) {
    for (int turn = 0; turn < 10; ++turn) {
      client.with_transaction(
          [&](Transaction& txn) { items.update_one(txn, {{"_id", 1}}, one_more(*items.find_one(txn, {{"_id", 1}}))); });
    }
  });
  BOOST_TEST(count() == 40);
}

BOOST_AUTO_TEST_CASE(with_transaction_commits_nothing_after_an_exception_an_abort_or_a_swallowed_error) {
  int attempts = 0;
  const auto add_and = [&](const std::function<void(Transaction&)>& then) {
    client.with_transaction([&](Transaction& txn) {
      ++attempts;
      add(txn, 1);
      then(txn);
    });
  };
  thrown_by<Refused>([&] { add_and([](Transaction&) { throw Refused{}; }); });
  add_and([](Transaction& txn) { txn.abort(); });
  const Error error = thrown_by(
      [&] { add_and([&](Transaction& txn) { CHECK_FAILS(DuplicateKey, items.insert_one(txn, {{"_id", 1}})); }); });
  BOOST_CHECK(error.code() == ErrorCode::NoSuchTransaction &&
              std::string(error.what()).find("E11000") != std::string::npos);
  BOOST_CHECK(attempts == 3 && count() == 0);
}

BOOST_AUTO_TEST_CASE(a_session_joins_its_open_transaction_and_a_cursor_ends_with_it) {
  items.insert_many({{{"_id", 2}}, {{"_id", 3}}});
  const Session session = client.start_session();
  Transaction first = session.begin_transaction();
  CHECK_FAILS(IllegalOperation, session.begin_transaction());
  add(session, 1);
  Cursor cursor = items.find(first, {}, {.batch_size = 1});
  BOOST_CHECK(cursor.next() && cursor.next());
  first.abort();

  Transaction second = session.begin_transaction();
  CHECK_FAILS(NoSuchTransaction, cursor.next());
  CHECK_FAILS(NoSuchTransaction, add(first, 1));
  add(second, 10);
  first.abort();
  second.commit();
  add(session, 100);
  BOOST_TEST(count() == 110);
}

BOOST_AUTO_TEST_CASE(a_call_that_would_wait_for_its_own_threads_transaction_throws) {
  Transaction transaction = client.begin_transaction();
  add(transaction, 1);
  CHECK_FAILS(WouldDeadlock, add(Scope::none(), 10));
  CHECK_FAILS(WouldDeadlock, items.drop());
  items.insert_one({{"_id", "elsewhere"}});
  const Collection impatient = items.with_time_limit(20);
  CHECK_FAILS(MaxTimeMSExpired, together(1, [&](int) { impatient.delete_one({{"_id", 1}}); }));

  std::future<void> waiting = std::async(std::launch::async, [&] { add(Scope::none(), 100); });
  transaction.commit();
  waiting.get();
  BOOST_TEST(count() == 101);
}

BOOST_AUTO_TEST_CASE(another_thread_cancels_a_running_call) {
  Transaction holder = client.begin_transaction();
  add(holder, 1);
  const Session session = client.start_session();
  std::future<ErrorCode> blocked = std::async(
      std::launch::async, [&] { return error_of([&] { items.update_many(session, {}, {{"$set", {{"n", 5}}}}); }); });
  // Long enough for the call to be waiting, as a rule. The outcome is the same if it has not begun.
  BOOST_CHECK(blocked.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  session.cancel();
  BOOST_TEST(blocked.get() == ErrorCode::Interrupted);
  CHECK_FAILS(Interrupted, items.find_one(session));
  holder.commit();
  BOOST_TEST(count() == 1);
}

BOOST_AUTO_TEST_CASE(a_cancelled_transaction_is_aborted_and_not_retried) {
  const Session session = client.start_session();
  CHECK_FAILS(Interrupted, session.with_transaction([&](Transaction& txn) {
    add(txn, 1);
    together(1, [&](int) { session.cancel(); });
    add(Scope::none(), 10);
  }));
  BOOST_TEST(count() == 10);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(optimistic_locking, Counter)

BOOST_AUTO_TEST_CASE(a_guarded_update_says_why_it_was_refused) {
  BOOST_CHECK(guarded_update(items, 2, 1, pay).outcome == Outcome::NotFound);
  BOOST_CHECK(guarded_update(items, {{"$gt", 0}}, 1, pay, while_open).outcome == Outcome::NotFound);
  const GuardedResult paid = guarded_update(items, 1, 1, pay.with("$inc", {{"n", 5}}), while_open);
  BOOST_CHECK(paid.applied() && paid.version == 2);
  CHECK_EQUALS(paid.document, {{"_id", 1}, {"n", 5}, {"state", "paid"}, {"version", 2}});
  const GuardedResult stale = guarded_update(items, 1, 1, pay, while_open);
  BOOST_CHECK(stale.outcome == Outcome::Stale && stale.version == 2 && stale.document == paid.document);
  BOOST_CHECK(guarded_update(items, 1, 2, pay, while_open).outcome == Outcome::IllegalState);
  CHECK_FAILS(ConflictingUpdateOperators, guarded_update(items, 1, 2, {{"$inc", {{"version", 0}}}}));
  CHECK_EQUALS(guarded_update(items, 1, 2, {{"version", 0}, {"a", 1}}).document,
               {{"_id", 1}, {"version", 3}, {"a", 1}});
  CHECK_EQUALS(guarded_update(items, 1, 0, {}, {.version_field = "__v"}).document["__v"], 1);
}

BOOST_AUTO_TEST_CASE(of_writers_racing_from_one_version_one_wins) {
  std::latch start(8);
  std::atomic<int> applied = 0;
  std::atomic<int> stale = 0;
  together(8, [&](int) {
    start.arrive_and_wait();
    const Outcome outcome = guarded_update(items, 1, 1, {{"$inc", {{"n", 1}}}}).outcome;
    applied += outcome == Outcome::Applied;
    stale += outcome == Outcome::Stale;
  });
  BOOST_CHECK(applied == 1 && stale == 7 && count() == 1);
}

BOOST_AUTO_TEST_CASE(a_version_grows_or_fails_but_never_wraps_or_stalls) {
  const auto raise_from = [&](const Value& version) {
    items.update_one({{"_id", 1}}, {{"$set", {{"version", version}}}});
    return read_modify_write(items, 1, one_more).version;
  };
  BOOST_TEST(raise_from(INT32_MAX) == std::int64_t{INT32_MAX} + 1);
  BOOST_TEST(raise_from(0x1p53) == (std::int64_t{1} << 53) + 1);
  BOOST_TEST(raise_from(INT64_MAX - 1) == INT64_MAX);
  CHECK_FAILS(Overflow, raise_from(INT64_MAX));
  for (const Value unusable : array(1.5, 1e300, "1", nullptr, array(1))) {
    CHECK_FAILS(TypeMismatch, raise_from(unusable));
    CHECK_FAILS(TypeMismatch, guarded_update(items, 1, 1, {{"n", 9}}));
  }
  BOOST_TEST(count() == 3);
}

BOOST_AUTO_TEST_CASE(two_writers_that_read_the_same_version_both_get_through) {
  std::latch both_have_read(2);
  std::vector<VersionConflict> conflicts;
  together(2, [&](int) {
    const auto modifier = [&](const Document& current) {
      if (current["version"] == 1) both_have_read.arrive_and_wait();
      return one_more(current);
    };
    const auto note = [&](const VersionConflict& conflict) { conflicts.push_back(conflict); };
    static_cast<void>(read_modify_write(items, 1, modifier, {.request_id = "r7", .on_conflict = note}));
  });
  BOOST_TEST(count() == 2);
  BOOST_REQUIRE(conflicts.size() == 1);
  const auto& [request_id, id, expected, found, attempt] = conflicts[0];
  CHECK_EQUALS(array(request_id, id, expected, found, attempt), array("r7", 1, 1, 2, 1));
}

BOOST_AUTO_TEST_CASE(a_state_that_changes_between_attempts_is_illegal) {
  int calls = 0;
  const auto modifier = [&](const Document&) {
    ++calls;
    overtake({{"state", "cancelled"}});
    return pay;
  };
  const GuardedResult result = read_modify_write(items, 1, modifier, {.guard = while_open});
  BOOST_CHECK(result.outcome == Outcome::IllegalState && result.document["state"] == "cancelled" && calls == 1);
}

BOOST_AUTO_TEST_CASE(a_document_deleted_between_attempts_is_not_found_or_brought_back) {
  const auto modifier = [&](const Document& current) {
    overtake();
    return current;
  };
  const auto remove = [&](const VersionConflict&) { items.delete_one({}); };
  BOOST_CHECK(read_modify_write(items, 1, modifier, {.on_conflict = remove}).outcome == Outcome::NotFound);
  CHECK_EQUALS(ids(), array());
}

BOOST_AUTO_TEST_CASE(a_modifier_may_decline_and_attempts_run_out) {
  BOOST_CHECK(read_modify_write(items, 1, [](const Document&) { return std::nullopt; }).outcome == Outcome::Declined);
  int conflicts = 0;
  const auto modifier = [&](const Document& current) {
    overtake();
    return one_more(current);
  };
  const ModifyOptions options{.max_attempts = 3, .on_conflict = [&](const VersionConflict&) { ++conflicts; }};
  CHECK_FAILS(TooManyConflicts, read_modify_write(items, 1, modifier, options));
  BOOST_CHECK(conflicts == 3 && count() == 0 && item(1)["version"] == 4);
}

BOOST_AUTO_TEST_CASE(a_duplicate_callback_gets_the_first_result_even_while_that_is_running) {
  const IdempotencyKeys keys(database["keys"]);
  std::latch start(6);
  std::atomic<int> runs = 0;
  std::vector<OnceResult> results(6);
  together(6, [&](int caller) {
    start.arrive_and_wait();
    results[caller] = keys.run_once("pay-1", [&](Transaction& txn) {
      ++runs;
      add(txn, 1);
      return Document{{"caller", caller}};
    });
  });
  BOOST_CHECK(runs == 1 && count() == 1);
  for (int caller = 0; caller < 6; ++caller) {
    BOOST_TEST(results[caller].value == results[0].value);
    BOOST_TEST(results[caller].replayed == (results[0].value["caller"] != caller));
  }
}

BOOST_AUTO_TEST_CASE(a_key_is_new_again_after_a_failure_or_its_expiry) {
  const IdempotencyKeys keys(database["keys"], {.expire_after_ms = 3'600'000});
  thrown_by<Refused>([&] {
    keys.run_once(7, [&](Transaction& txn) -> Value {
      add(txn, 1);
      throw Refused{};
    });
  });
  CHECK_EQUALS(keys.run_once(7, [](Transaction&) { return "first"; }).value, "first");
  CHECK_EQUALS(keys.run_once(7, [](Transaction&) { return "second"; }).value, "first");
  database["keys"].update_one({}, {{"$set", {{"expires", Date::now()}}}});
  CHECK_EQUALS(keys.run_once(7, [](Transaction&) { return "third"; }).value, "third");
  BOOST_TEST(count() == 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
