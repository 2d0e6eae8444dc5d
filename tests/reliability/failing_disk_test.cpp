#include <fmt/format.h>

#include <thread>

#include "sheaf/error.h"
#include "tests/reliability/simulated_disk.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

using Fault = SimulatedDisk::Fault;

struct Disk {
  SimulatedDisk disk{1};
};

struct OnAFailingDisk : Disk, TemporaryDatabase {
  OnAFailingDisk() : TemporaryDatabase(disk.engine_options()) { insert("{_id: 0}"); }

  // Nothing if it is acknowledged.
  bson::Value failure_of_insert(int id) {
    const bson::Document reply = reply_to(
        document(fmt::format("{{insert: 'c', documents: [{{_id: {}, pad: '{}'}}]}}", id, std::string(3000, 'x'))));
    if (!reply["ok"].is_truthy()) return bson::Value(reply);
    return at(reply, reply.contains("writeErrors") ? "writeErrors.0" : "writeConcernError");
  }

  bool has(int id) { return !find(fmt::format("{{_id: {}}}", id)).as_array().empty(); }

  // The fault begins at each of the first operations in turn, of which some belong to flushes.
  void check_survives(Fault fault, ErrorCode code, std::string_view cause) {
    std::vector<int> acknowledged;
    int id = 0;
    for (const int delay : {0, 35, 45}) {
      disk.set_fault(fault, delay);
      bson::Value failure;
      while ((failure = failure_of_insert(++id)).is_missing()) acknowledged.push_back(id);
      BOOST_TEST(ErrorCode{failure.as_document()["code"].as_int32()} == code);
      BOOST_TEST(failure.as_document()["errmsg"].as_string().find(cause) != std::string::npos, failure);
      BOOST_TEST(!failure_of_insert(++id).is_missing());
      BOOST_TEST((has(0) && !has(id)));

      disk.set_fault(Fault::None);
      while (!failure_of_insert(++id).is_missing()) std::this_thread::yield();
      acknowledged.push_back(id);
    }
    disk.cut_power_after(0);
    close();
    disk.reboot();
    reopen();
    for (const int kept : acknowledged) BOOST_TEST(has(kept));
    BOOST_TEST(run("{validate: 'c', full: true}")["errors"] == value("[]"));
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(failing_disk, OnAFailingDisk)

BOOST_AUTO_TEST_CASE(a_full_disk_refuses_writes_until_there_is_space) {
  check_survives(Fault::Full, ErrorCode::OutOfDiskSpace, "No space left");
}

BOOST_AUTO_TEST_CASE(a_failed_write_refuses_writes_until_the_disk_works) {
  check_survives(Fault::WritesFail, ErrorCode::FileStreamFailed, "Input/output error");
}

BOOST_AUTO_TEST_CASE(a_failed_sync_is_not_made_good_by_a_later_one) {
  check_survives(Fault::SyncsFail, ErrorCode::FileStreamFailed, "Input/output error");
}

BOOST_AUTO_TEST_CASE(a_commit_in_doubt_says_so_and_is_settled_by_sending_it_again) {
  run("{update: 'c', updates: [{q: {}, u: {$inc: {n: 1}}}], " + starting('A', 1) + "}");
  const bson::Document commit = document("{commitTransaction: 1, $db: 'admin', " + continuing('A', 1) + "}");
  disk.set_fault(Fault::SyncsFail);
  BOOST_TEST(reply_to(commit)["errorLabels"] == value("['UnknownTransactionCommitResult']"));

  disk.set_fault(Fault::None);
  while (reply_to(commit).contains("writeConcernError")) std::this_thread::yield();
  BOOST_TEST(find() == value("[{_id: 0, n: 1}]"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
