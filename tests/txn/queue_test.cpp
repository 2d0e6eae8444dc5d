#include <future>
#include <thread>

#include "tests/txn/fixture.h"

namespace sheaf::test {
namespace {

constexpr Transaction::Settings patient{.queue_timeout_ms = 3'600'000};
constexpr Transaction::Settings impatient{.queue_timeout_ms = 1};

struct Queues : TemporaryEngine {
  // Runs `work` as the transaction's first statement. False if it gave up on a conflict.
  static bool first_statement(Transaction& transaction, const std::function<void()>& work,
                              const Interrupt& interrupt = Interrupt()) {
    for (;;) {
      try {
        work();
        transaction.end_first_statement();
        return true;
      } catch (const txn::Conflict& conflict) {
        if (!transaction.try_restart_after(conflict, interrupt)) return false;
      }
    }
  }

  static void append(Transaction& transaction, const std::string& key, char letter) {
    put(transaction, key, get(transaction, key) + letter);
  }

  // Returns once `work`, on a thread of its own, has joined the key's queue.
  std::future<void> queue_up(const std::string& key, std::function<void()> work) {
    const std::size_t before = engine->keys().demand_for(key).waiting;
    std::future<void> done = std::async(std::launch::async, std::move(work));
    while (engine->keys().demand_for(key).waiting == before) std::this_thread::yield();
    return done;
  }

  std::future<void> queue_to_append(const std::string& key, char letter) {
    return queue_up(key, [=, this] {
      Transaction transaction(*engine, patient);
      if (first_statement(transaction, [&] { append(transaction, key, letter); })) transaction.commit();
    });
  }

  // Queues before its snapshot, and writes in a later statement.
  std::future<void> queue_to_read_and_append(const std::string& key, char letter) {
    return queue_up(key, [=, this] {
      Transaction transaction(*engine, patient);
      transaction.await_turn(key, {}, Interrupt());
      transaction.end_first_statement();
      append(transaction, key, letter);
      transaction.commit();
    });
  }

  std::future<void> queue_plain_append(const std::string& key, char letter) {
    return queue_up(key, [=, this] {
      txn::run_plain(*engine, Interrupt(), [&](Transaction& transaction) { append(transaction, key, letter); });
    });
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(queues, Queues)

BOOST_AUTO_TEST_CASE(waiters_of_every_kind_are_served_in_the_order_in_which_they_came) {
  Transaction holder(*engine, multi_statement);
  put(holder, "d1", "");
  std::vector<std::future<void>> waiters;
  waiters.push_back(queue_to_append("d1", 'a'));
  waiters.push_back(queue_plain_append("d1", 'b'));
  waiters.push_back(queue_to_append("d1", 'c'));
  waiters.push_back(queue_to_read_and_append("d1", 'd'));
  waiters.push_back(queue_to_append("d1", 'e'));
  waiters.push_back(queue_to_read_and_append("d1", 'f'));

  holder.commit();
  for (std::future<void>& waiter : waiters) waiter.get();

  BOOST_TEST(latest("d1") == "abcdef");
}

BOOST_AUTO_TEST_CASE(a_newcomer_does_not_push_in_while_another_has_the_turn) {
  commit_put("d1", "");
  Transaction reader(*engine, patient);
  reader.await_turn("d1", {}, interrupt);
  reader.end_first_statement();
  std::future<void> newcomer = queue_to_append("d1", 'b');

  append(reader, "d1", 'a');
  reader.commit();
  newcomer.get();

  BOOST_TEST(latest("d1") == "ab");
}

BOOST_AUTO_TEST_CASE(a_stalled_holder_makes_a_first_statement_give_up_and_leave_the_queue) {
  Transaction stalled(*engine, multi_statement);
  put(stalled, "d1", "stalled");
  Transaction waiter(*engine, impatient);

  BOOST_TEST(!first_statement(waiter, [&] { put(waiter, "d1", "late"); }));
  BOOST_TEST(engine->keys().demand_for("d1").waiting == 0U);
  waiter.roll_back();
  stalled.commit();
  BOOST_TEST(latest("d1") == "stalled");
}

BOOST_AUTO_TEST_CASE(an_unused_turn_passes_on_and_never_fails_anyone) {
  commit_put("d1", "");
  Transaction stalled(*engine, patient);
  stalled.await_turn("d1", {}, interrupt);

  commit_put("d1", "plain ");
  Transaction waiter(*engine, impatient);
  BOOST_TEST(first_statement(waiter, [&] { append(waiter, "d1", 'w'); }));
  waiter.commit();

  BOOST_TEST(latest("d1") == "plain w");
}

BOOST_AUTO_TEST_CASE(a_wait_for_a_claim_ends_at_the_time_limit) {
  Transaction stalled(*engine, multi_statement);
  put(stalled, "d1", "stalled");
  Transaction waiter(*engine, patient);
  interrupt.set_time_limit(2);

  const auto write = [&] { put(waiter, "d1", "late"); };
  BOOST_TEST(error_of([&] { first_statement(waiter, write, interrupt); }) == ErrorCode::MaxTimeMSExpired);
  BOOST_TEST(engine->keys().demand_for("d1").waiting == 0U);
}

BOOST_AUTO_TEST_CASE(two_first_statements_that_take_two_keys_in_opposite_orders_do_not_deadlock) {
  commit_put("d1", "");
  commit_put("d2", "");
  Transaction forward(*engine, patient);
  append(forward, "d1", 'f');
  // It holds d2 when it meets d1, and lets go of it before it waits.
  std::future<void> backward = queue_up("d1", [&] {
    Transaction transaction(*engine, patient);
    first_statement(transaction, [&] {
      append(transaction, "d2", 'b');
      append(transaction, "d1", 'b');
    });
    transaction.commit();
  });

  append(forward, "d2", 'f');
  forward.commit();
  backward.get();

  BOOST_TEST(latest("d1") == "fb");
  BOOST_TEST(latest("d2") == "fb");
}

BOOST_AUTO_TEST_CASE(a_first_statement_that_no_longer_writes_its_key_does_not_keep_it) {
  commit_put("d1", "in stock");
  Transaction late(*engine, patient);
  late.snapshot();
  commit_put("d1", "sold out");

  BOOST_TEST(first_statement(late, [&] {
    if (get(late, "d1") == "in stock") put(late, "d1", "mine");
  }));

  Transaction other(*engine, patient);
  BOOST_TEST(other.try_claim("d1"));
}

BOOST_AUTO_TEST_CASE(a_serializable_transaction_fails_if_the_commit_log_cannot_reach_back_to_it) {
  engine.emplace(directory.path(), txn::EngineOptions{.commit_log_bytes = 1000});
  Transaction old(*engine, {.is_serializable = true});
  put(old, "d0", "old");
  for (int commit = 0; commit < 20; ++commit) commit_put("d1", "busy");
  Transaction young(*engine, {.is_serializable = true});
  put(young, "d2", "young");
  commit_put("d1", "busy");

  BOOST_TEST(error_of([&] { old.commit(); }) == ErrorCode::WriteConflict);
  BOOST_TEST(error_of([&] { young.commit(); }) == no_error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
