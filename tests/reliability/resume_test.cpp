// Writes resume, and the store closes, whichever piece of background work met the failing disk.
#include <rocksdb/file_system.h>

#include <thread>

#include "engine/storage/workers.h"
#include "sheaf/error.h"
#include "tests/reliability/real_disk.h"
#include "tests/reliability/simulated_disk.h"

namespace sheaf::test {
namespace {

using Fault = SimulatedDisk::Fault;
using Role = storage::Workers::Role;

// Stops the threads that pass it while it is closed.
struct Gate {
  void pass() {
    if (is_open) return;
    is_holding = true;
    wait_until([this] { return is_open.load(); });
  }

  std::atomic<bool> is_open = true;
  std::atomic<bool> is_holding = false;
};

struct Resumed {
  Resumed() {
    disk.before_each_table([this] {
      const Role role = storage::Workers::role_of_this_thread();
      if (role != Role::None) (role == Role::Flush ? flushes : compactions).pass();
    });
    open();
  }

  void open() { store.emplace(directory.path(), 1 << 20, storage::Medium::Disk, tuning); }

  bool can_write() try {
    storage::Batch batch;
    batch.put("key", std::to_string(written + 1) + std::string(3000, 'x'));
    store->write(batch);
    ++written;
    return true;
  } catch (const Error&) {
    return false;
  }

  std::vector<std::string> logs() const {
    std::vector<std::string> names;
    BOOST_TEST_REQUIRE(tuning.files->GetChildren(directory.path(), {}, &names, nullptr).ok());
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".log"); });
    return names;
  }

  // Each flush begins a new log. One waits for the one before, or the writer could stall behind a gate.
  void write_until_next_flush() {
    wait_until([this] { return logs().size() == 1; });
    for (const std::string latest = logs().back(); logs().back() == latest;) BOOST_TEST_REQUIRE(can_write());
  }

  // Four tables in level 0 start a compaction.
  void write_until_held(Gate& gate) {
    wait_until([this] { return logs().size() == 1; });
    gate.is_open = false;
    for (int left = &gate == &flushes ? 1 : 8; left > 0 && !gate.is_holding; --left) write_until_next_flush();
    wait_until([&] { return gate.is_holding.load(); });
  }

  void check_resumes_and_loses_nothing() {
    disk.set_fault(Fault::None);
    wait_until([this] { return can_write(); });
    store->sync();
    check_keeps_all_that_was_written();
  }

  void check_keeps_all_that_was_written() {
    disk.cut_power_after(0);
    store.reset();
    disk.reboot();
    open();
    BOOST_TEST(std::stoi(store->get(store->snapshot(), "key").value()) == written);
  }

  Gate flushes;
  Gate compactions;
  SimulatedDisk disk{1};
  const storage::Tuning tuning = disk.engine_options().tuning;
  TemporaryDirectory directory;
  std::optional<storage::Store> store;
  int written = 0;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(resuming, Resumed)

BOOST_AUTO_TEST_CASE(a_flush_outlasts_each_kind_of_failure) {
  for (const Fault fault : {Fault::Full, Fault::NoRoomInManifest, Fault::WritesFail, Fault::SyncsFail}) {
    flushes.is_holding = false;
    write_until_held(flushes);
    disk.set_fault(fault);
    flushes.is_open = true;
    wait_until([this] { return store->is_refusing(); });
    BOOST_TEST(!can_write());
    check_resumes_and_loses_nothing();
  }
}

BOOST_AUTO_TEST_CASE(a_broken_log_is_not_mended_by_a_flush_that_has_only_begun) {
  BOOST_TEST_REQUIRE(can_write());
  flushes.is_open = false;
  disk.set_fault(Fault::SyncsFail);
  BOOST_CHECK_THROW(store->sync(), Error);
  disk.set_fault(Fault::None);
  wait_until([this] { return flushes.is_holding.load(); });
  BOOST_TEST(store->is_log_broken());

  flushes.is_open = true;
  check_resumes_and_loses_nothing();
}

BOOST_AUTO_TEST_CASE(writes_resume_although_a_compaction_and_a_flush_failed_together) {
  for (const Fault fault : {Fault::NoRoomForTables, Fault::NoRoomInManifest}) {
    compactions.is_holding = flushes.is_holding = false;
    write_until_held(compactions);
    write_until_held(flushes);
    disk.set_fault(fault);
    compactions.is_open = true;
    wait_until([this] { return !store->take_reports().empty(); });
    flushes.is_open = true;
    wait_until([this] { return store->is_refusing(); });
    check_resumes_and_loses_nothing();
  }
}

BOOST_AUTO_TEST_CASE(a_writer_that_waits_for_a_flush_is_told_when_that_fails) {
  write_until_held(flushes);
  std::jthread writer([this] {
    while (can_write()) continue;
  });
  disk.set_fault(Fault::NoRoomForTables);
  flushes.is_open = true;
  writer.join();
  check_resumes_and_loses_nothing();
}

BOOST_AUTO_TEST_CASE(a_store_closes_while_its_disk_still_fails) {
  disk.set_fault(Fault::NoRoomForTables);
  while (can_write()) continue;
  store->sync();
  store.reset();
  check_keeps_all_that_was_written();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
