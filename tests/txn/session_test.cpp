#include "engine/base/clock.h"
#include "tests/txn/fixture.h"
#include "txn/session_table.h"

namespace sheaf::test {
namespace {

constexpr txn::SessionId id = {.uuid = {'a'}};
constexpr std::int64_t never = INT64_MIN;

struct Sessions : TemporaryEngine {
  void restart() {
    table.reset();
    reopen();
    table.emplace(*engine);
  }

  template <class Use>
  ErrorCode with_session(Use use) {
    Interrupt request;
    return error_of([&] { use(*table->check_out(id, request, max_sessions).get()); });
  }

  ErrorCode use_other_session(char name) {
    Interrupt request;
    return error_of([&] { table->check_out({.uuid = {name}}, request, max_sessions); });
  }

  // Returns false if the write was found to be a retry.
  bool write_once(std::int64_t number) {
    bool is_applied = false;
    const ErrorCode outcome = with_session([&](txn::Session& session) {
      session.begin_retryable_write(number);
      is_applied = session.earlier_outcome(0) == nullptr;
      if (!is_applied) return;
      txn::run_plain(*engine, interrupt, [&](Transaction& writer) { session.record_outcome(writer, 0, 1, "done"); });
    });
    BOOST_TEST(outcome == no_error);
    return is_applied;
  }

  // As if a whole timeout had passed with no request.
  void time_out() { table->expire(never, steady_ms() + 1); }
  std::size_t stored_sessions() { return txn::Session::stored_ids(*engine).size(); }

  void begin_and_write(std::int64_t number) {
    with_session([&](txn::Session& session) {
      session.begin_transaction(number);
      put(*session.transaction(), "d1", "written");
    });
  }

  ErrorCode commit(std::int64_t number) {
    return with_session([&](txn::Session& session) {
      session.continue_transaction(number, true);
      session.commit_transaction();
    });
  }

  std::size_t max_sessions = SIZE_MAX;
  std::optional<txn::SessionTable> table{*engine};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(sessions, Sessions)

BOOST_AUTO_TEST_CASE(a_commit_can_be_repeated_after_a_restart_and_an_open_transaction_is_gone) {
  begin_and_write(1);
  BOOST_TEST(commit(1) == no_error);
  restart();
  BOOST_TEST(commit(1) == no_error);

  begin_and_write(2);
  restart();
  BOOST_TEST(commit(2) == ErrorCode::NoSuchTransaction);
}

BOOST_AUTO_TEST_CASE(a_retry_sees_the_outcomes_of_its_own_number_only) {
  const auto record = [&](std::int64_t number, std::uint32_t first, std::uint32_t count) {
    with_session([&](txn::Session& session) {
      session.begin_retryable_write(number);
      txn::run_plain(*engine, interrupt,
                     [&](Transaction& writer) { session.record_outcome(writer, first, count, "done"); });
    });
  };
  record(1, 5, 1);
  record(2, 0, 2);
  restart();

  const ErrorCode outcome = with_session([](txn::Session& session) {
    session.begin_retryable_write(2);
    BOOST_TEST(*session.earlier_outcome(1) == "done");
    BOOST_TEST(!session.earlier_outcome(2));
    BOOST_TEST(!session.earlier_outcome(5));
    session.begin_retryable_write(1);
  });
  BOOST_TEST(outcome == ErrorCode::TransactionTooOld);
}

BOOST_AUTO_TEST_CASE(a_transaction_past_its_lifetime_is_aborted_and_frees_its_keys) {
  begin_and_write(1);
  table->expire(steady_ms() - 60'000, never);
  BOOST_TEST(error_of([&] { Transaction(*engine).claim("d1"); }) == ErrorCode::WriteConflict);

  table->expire(steady_ms() + 1, never);
  BOOST_TEST(error_of([&] { Transaction(*engine).claim("d1"); }) == no_error);
  BOOST_TEST(commit(1) == ErrorCode::NoSuchTransaction);
}

BOOST_AUTO_TEST_CASE(killing_a_session_in_use_interrupts_its_request_and_then_aborts) {
  begin_and_write(1);
  {
    Interrupt request;
    const auto running = table->check_out(id, request);
    table->kill_where([](const auto&) { return true; });
    BOOST_TEST(error_of([&] { request.check(); }) == ErrorCode::Interrupted);
  }
  BOOST_TEST(commit(1) == ErrorCode::NoSuchTransaction);
}

BOOST_AUTO_TEST_CASE(an_idle_session_is_forgotten_with_its_records) {
  begin_and_write(7);
  commit(7);
  table->expire(never, steady_ms() + 1);
  BOOST_TEST(table->size() == 0);

  restart();
  BOOST_TEST(table->size() == 0);
  BOOST_TEST(latest("d1") == "written");
}

BOOST_AUTO_TEST_CASE(idle_sessions_make_room_for_new_ones_before_and_after_a_restart) {
  max_sessions = 1;
  write_once(1);
  BOOST_TEST(use_other_session('b') == no_error);
  BOOST_TEST(table->size() == 1);

  write_once(2);
  restart();
  BOOST_TEST(use_other_session('c') == no_error);
}

BOOST_AUTO_TEST_CASE(an_evicted_session_still_knows_its_last_write_and_commit) {
  max_sessions = 1;
  BOOST_TEST(write_once(2));
  use_other_session('b');
  BOOST_TEST(!write_once(2));
  use_other_session('b');
  BOOST_TEST(with_session([](txn::Session& session) { session.begin_retryable_write(1); }) ==
             ErrorCode::TransactionTooOld);

  begin_and_write(3);
  commit(3);
  use_other_session('b');
  BOOST_TEST(commit(3) == no_error);
}

BOOST_AUTO_TEST_CASE(a_session_with_a_request_or_a_transaction_is_never_evicted) {
  max_sessions = 1;
  with_session([&](txn::Session&) { BOOST_TEST(use_other_session('b') == ErrorCode::TooManyLogicalSessions); });
  begin_and_write(1);
  BOOST_TEST(use_other_session('b') == ErrorCode::TooManyLogicalSessions);
  BOOST_TEST(commit(1) == no_error);
}

BOOST_AUTO_TEST_CASE(an_evicted_sessions_records_last_a_whole_timeout_and_then_go) {
  max_sessions = 1;
  write_once(1);
  use_other_session('b');
  time_out();
  BOOST_TEST(stored_sessions() == 1);

  // It writes again between two sweeps.
  write_once(2);
  use_other_session('b');
  time_out();
  BOOST_TEST(stored_sessions() == 1);

  time_out();
  BOOST_TEST(stored_sessions() == 0);
  BOOST_TEST(table->size() == 0);
}

BOOST_AUTO_TEST_CASE(a_sweep_leaves_a_commit_repeatable) {
  begin_and_write(1);
  commit(1);
  restart();
  time_out();
  BOOST_TEST(commit(1) == no_error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
