#include "tests/txn/fixture.h"
#include "txn/background_commit.h"

namespace sheaf::test {
namespace {

struct Bulk : TemporaryEngine {
  std::unique_ptr<Transaction> staged(const std::string& key, const std::string& value) {
    auto transaction = std::make_unique<Transaction>(*engine);
    put(*transaction, key, value);
    transaction->stage_commit();
    return transaction;
  }

  // More keys than the key table keeps for such a job.
  void write_many(txn::BulkJob job) {
    for (int batch = 0; batch < 40; ++batch) {
      txn::run_plain(*engine, interrupt, [&](Transaction& transaction) {
        transaction.join(job);
        for (int key = 0; key < 1000; ++key) put(transaction, "dbulk" + std::to_string(batch * 1000 + key), "v");
      });
    }
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(bulk_jobs, Bulk)

BOOST_AUTO_TEST_CASE(a_staged_commit_is_read_rightly_at_each_of_its_steps) {
  commit_put("d1", "old");
  Transaction before(*engine);
  BOOST_TEST(get(before, "d1") == "old");
  const std::unique_ptr<Transaction> writer = staged("d1", "new");
  BOOST_TEST(latest("d1") == "old");

  writer->write_staged();
  BOOST_TEST(get(before, "d1") == "old");
  BOOST_TEST(latest("d1") == "new");
  BOOST_TEST(engine->keys().changed_after("d1", before.snapshot()->time));
  BOOST_TEST(!Transaction(*engine).try_claim("d1"));

  writer->end_staged();
  BOOST_TEST(get(before, "d1") == "old");
  BOOST_TEST(latest("d1") == "new");
  BOOST_TEST(!before.try_claim("d1"));
  BOOST_TEST(Transaction(*engine).try_claim("d1"));
}

BOOST_AUTO_TEST_CASE(a_staged_commit_that_is_given_up_leaves_no_trace) {
  commit_put("d1", "old");
  Transaction other(*engine, multi_statement);
  other.snapshot();

  staged("d1", "new");

  BOOST_TEST(latest("d1") == "old");
  BOOST_TEST(!engine->keys().changed_after("d1", other.snapshot()->time));
  BOOST_TEST(other.try_claim("d1"));
}

BOOST_AUTO_TEST_CASE(background_commits_count_as_their_owners_and_the_last_is_not_lost) {
  const std::uint64_t commits = txn::Engine::commits_by_this_thread();
  {
    txn::BackgroundCommit background;
    background.follow_with(staged("d1", "a"));
    background.follow_with(staged("d2", "b"));
  }
  BOOST_TEST(txn::Engine::commits_by_this_thread() == commits + 2);
  BOOST_TEST(latest("d1") + latest("d2") == "ab");
}

BOOST_AUTO_TEST_CASE(a_job_leaves_little_in_the_key_table_and_tells_its_own_changes_from_others) {
  const txn::Timestamp start = engine->snapshots().latest_time();
  commit_put("dchanged", "v");

  write_many(this);

  BOOST_TEST(engine->keys().memory_used() < 3'000'000U);
  BOOST_TEST(engine->keys().changed_after("dchanged", start, this));
  BOOST_TEST(!engine->keys().changed_after("duntouched", start, this));
  BOOST_TEST(engine->keys().changed_after("dbulk0", start, &start));
}

BOOST_AUTO_TEST_CASE(a_job_gives_an_open_transaction_only_real_conflicts) {
  Transaction open(*engine, multi_statement);
  open.snapshot();

  write_many(this);

  BOOST_TEST(open.try_claim("duntouched"));
  BOOST_TEST(!open.try_claim("dbulk0"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
