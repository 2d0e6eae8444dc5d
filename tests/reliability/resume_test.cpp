// RocksDB's own ways of going wrong when it is resumed after a failure of the disk.
#include <fmt/core.h>
#include <rocksdb/env.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "sheaf/error.h"
#include "tests/reliability/simulated_disk.h"
#include "tests/support/documents.h"
#include "tests/support/temporary_directory.h"

namespace sheaf::test {
namespace {

using Fault = SimulatedDisk::Fault;

// Stops one thread until it is opened.
struct Gate {
  void pass() {
    visitor = gettid();
    while (!is_open) std::this_thread::yield();
  }

  std::atomic<pid_t> visitor = 0;
  std::atomic<bool> is_open = false;
};

bool is_compacting_thread() {
  std::string name;
  std::ifstream("/proc/thread-self/comm") >> name;
  return name == "rocksdb:low";
}

// RocksDB has no pause point to offer, so this waits until the kernel says that the thread has slept for a while.
void wait_until_blocked_or_ended(pid_t thread) {
  for (int times_asleep = 0; times_asleep < 20; std::this_thread::yield()) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/self/task/{}/stat", thread)), status);
    times_asleep = status.empty() || status.find(") S ") != std::string::npos ? times_asleep + 1 : 0;
  }
}

struct Resumed {
  void open() { store.emplace(directory.path(), 1 << 20, storage::Medium::Disk, tuning); }

  bool can_write() try {
    storage::Batch batch(0);
    batch.put("key", std::string(3000, 'x'));
    store->write(batch);
    return true;
  } catch (const Error&) {
    return false;
  }

  void open_and_hold_a_compaction() {
    disk.before_each_table([this] {
      if (is_compacting_thread()) compaction.pass();
    });
    open();
    for (int written = 0; compaction.visitor == 0; ++written) {
      if (written < 200) BOOST_TEST_REQUIRE(can_write());  // Many more would have to wait for the compaction.
    }
  }

  // Occupies the one thread that flushes.
  void hold_flushes() {
    tuning.environment->Schedule([](void* gate) { static_cast<Gate*>(gate)->pass(); }, &flushes, rocksdb::Env::HIGH);
    while (flushes.visitor == 0) std::this_thread::yield();
  }

  bool is_flush_held() const { return tuning.environment->GetThreadPoolQueueLen(rocksdb::Env::HIGH) > 0; }

  void check_resumes() {
    disk.set_fault(Fault::None);
    while (!can_write()) store->maintain();
    BOOST_CHECK_NO_THROW(store->sync());
  }

  std::string latest_log() {
    std::vector<std::string> names;
    BOOST_TEST_REQUIRE(tuning.environment->GetChildren(directory.path(), &names).ok());
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".log"); });
    return names.back();
  }

  Gate compaction;
  Gate flushes;
  SimulatedDisk disk{1};
  TemporaryDirectory directory;
  storage::Tuning tuning = disk.engine_options().tuning;
  std::optional<storage::Store> store;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(resuming, Resumed)

BOOST_AUTO_TEST_CASE(a_broken_log_is_not_mended_by_a_flush_that_has_only_begun) {
  open();
  // RocksDB has to be stopped and resumed once.
  disk.set_fault(Fault::NoRoomForTables);
  while (can_write()) continue;
  disk.set_fault(Fault::None);
  while (!can_write()) store->maintain();

  disk.set_fault(Fault::SyncsFail);
  BOOST_CHECK_THROW(store->sync(), Error);
  disk.set_fault(Fault::NoRoomForTables);
  for (const std::string latest = latest_log(); latest_log() == latest;) store->maintain();
  BOOST_TEST(store->is_log_broken());
}

BOOST_AUTO_TEST_CASE(writes_resume_although_a_compaction_failed_during_the_first_attempt) {
  open_and_hold_a_compaction();
  disk.set_fault(Fault::NoRoomForTables);
  while (can_write()) continue;

  // The attempt's flush starts only when the attempt has ended, or waits for it.
  hold_flushes();
  {
    std::atomic<pid_t> maintainer = 0;
    const std::jthread attempt([&] {
      maintainer = gettid();
      store->maintain();
    });
    while (maintainer == 0) std::this_thread::yield();
    wait_until_blocked_or_ended(maintainer);
    compaction.is_open = true;
    while (!is_flush_held()) std::this_thread::yield();
    wait_until_blocked_or_ended(maintainer);
    flushes.is_open = true;
  }

  check_resumes();
}

BOOST_AUTO_TEST_CASE(writes_resume_although_a_compaction_broke_the_manifest_just_before_a_flush_began) {
  open_and_hold_a_compaction();
  hold_flushes();
  while (!is_flush_held()) BOOST_TEST_REQUIRE(can_write());

  disk.set_fault(Fault::NoRoomInManifest);
  compaction.is_open = true;
  while (error_of([&] { store->check_writable(); }) == no_error) std::this_thread::yield();
  wait_until_blocked_or_ended(compaction.visitor);
  flushes.is_open = true;
  wait_until_blocked_or_ended(flushes.visitor);

  check_resumes();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
