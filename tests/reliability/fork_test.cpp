// A store beside fork() and the host's signals.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "sheaf/server.h"
#include "sheaf/sheaf.h"
#include "tests/reliability/real_disk.h"

namespace sheaf::test {
namespace {

namespace fs = std::filesystem;

// The child ends through exit(), which runs the destructors of RocksDB's statics and of ours.
pid_t start_child(const std::function<bool()>& succeeds) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  alarm(120);  // A child that hangs must not outlive the test.
  std::signal(SIGALRM, SIG_DFL);
  bool has_succeeded = false;
  error_of([&] { has_succeeded = succeeds(); });
  std::exit(has_succeeded ? 0 : 1);  // NOLINT(concurrency-mt-unsafe)
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

// Enough to flush, so that background work runs.
bool can_use_own_store(const std::string& path) {
  const Client client = open(path);
  const Collection items = client["test"]["own"];
  for (int round = 0; round < 3; ++round) {
    items.insert_one({{"pad", std::string(mib, 'x')}});
    client.compact();
  }
  return items.count_documents() >= 3;
}

// Makes one process wait for another.
class Signal {
 public:
  Signal() { BOOST_TEST_REQUIRE(pipe(ends_) == 0); }
  ~Signal() {
    for (const int end : ends_) close(end);
  }

  bool send() const { return write(ends_[1], "", 1) == 1; }
  bool wait() const {
    char byte = 0;
    return read(ends_[0], &byte, 1) == 1;
  }

 private:
  int ends_[2] = {};
};

// It is destroyed after the background work of every store has been stopped.
struct LateUser {
  ~LateUser() {
    if (client) _exit(error_of([&] { client->compact(); }) == ErrorCode::ShutdownInProgress ? 0 : 1);
  }

  std::optional<Client> client;
} late_user;

struct Parent : TemporaryDirectory {
  Parent() { BOOST_TEST_REQUIRE(can_use_own_store(path())); }

  TemporaryDirectory other;
};

}  // namespace

// ThreadSanitizer does not let a child of a process with threads start any, and LeakSanitizer takes their memory for
// lost.
BOOST_FIXTURE_TEST_SUITE(forking, Parent, *boost::unit_test::enable_if<!is_sanitized>())

BOOST_AUTO_TEST_CASE(every_inherited_handle_throws_and_can_be_destroyed_and_the_parent_goes_on) {
  std::optional<Client> client = open(path());
  std::optional<Collection> items = (*client)["test"]["own"];
  std::optional<Cursor> cursor = items->find({}, {.batch_size = 1});
  std::optional<Transaction> transaction = client->begin_transaction();
  std::optional<Server> server = serve(*client, {.port = 0});
  items->insert_one(*transaction, {{"by", "parent"}});

  BOOST_TEST(status_of(start_child([&] {
               const std::function<void()> calls[] = {
                   [&] { items->insert_one({{"by", "child"}}); },  [&] { std::ignore = items->count_documents(); },
                   [&] { std::ignore = cursor->to_vector(); },     [&] { transaction->commit(); },
                   [&] { std::ignore = client->start_session(); }, [&] { std::ignore = serve(*client, {.port = 0}); }};
               const bool all_throw =
                   std::ranges::all_of(calls, [](auto& call) { return error_of(call) == ErrorCode::IllegalOperation; });
               server.reset(), transaction.reset(), cursor.reset(), items.reset(), client.reset();
               return all_throw;
             })) == 0);

  transaction->commit();
  BOOST_TEST(cursor->to_vector().size() == 3);
  BOOST_TEST(error_of([&] { std::ignore = open(path()); }) == ErrorCode::DBPathInUse);
  server.reset(), transaction.reset(), cursor.reset(), items.reset(), client.reset();
  BOOST_TEST(open(path())["test"]["own"].distinct("by").size() == 1);
}

BOOST_AUTO_TEST_CASE(a_child_that_never_touches_the_store_exits) {
  const Client client = open(path());
  BOOST_TEST(status_of(start_child([] { return true; })) == 0);
}

BOOST_AUTO_TEST_CASE(a_child_holds_no_lock_even_once_its_parent_is_killed) {
  const Signal started;
  const Signal may_end;
  const pid_t parent = start_child([&] {
    const Client client = open(path());
    start_child([&] { return started.send() && may_end.wait(); });
    return pause() == 0;
  });
  BOOST_TEST_REQUIRE(started.wait());
  kill(parent, SIGKILL);
  status_of(parent);
  BOOST_TEST(can_use_own_store(path()));
  may_end.send();
}

BOOST_AUTO_TEST_CASE(a_child_can_open_a_store_of_its_own) {
  BOOST_TEST(status_of(start_child([&] { return can_use_own_store(path()); })) == 0);

  const Client client = open(path());
  BOOST_TEST(status_of(start_child([&] { return can_use_own_store(other.path()); })) == 0);
}

BOOST_AUTO_TEST_CASE(a_child_can_open_its_parents_store_once_that_has_closed_it) {
  std::optional<Client> client = open(path());
  const Signal closed;
  const pid_t child = start_child([&] { return closed.wait() && can_use_own_store(path()); });
  client.reset();
  closed.send();
  BOOST_TEST(status_of(child) == 0);
  BOOST_TEST(open(path())["test"]["own"].count_documents() == 6);
}

BOOST_AUTO_TEST_CASE(a_child_makes_other_object_ids_than_its_parent) {
  const std::string file = other.path() + "/id";
  ObjectId::generate();
  BOOST_TEST(status_of(start_child([&] { return (std::ofstream(file) << ObjectId::generate().to_string()).good(); })) ==
             0);
  std::string childs;
  std::ifstream(file) >> childs;
  BOOST_TEST(childs.substr(8) != ObjectId::generate().to_string().substr(8));
}

BOOST_AUTO_TEST_CASE(a_global_that_compacts_as_the_process_ends_gets_an_error) {
  BOOST_TEST(status_of(start_child([&] {
               late_user.client = open(path());
               return false;
             })) == 0);
}

BOOST_AUTO_TEST_CASE(no_thread_of_a_store_takes_a_signal) {
  const Client client = open(path());
  const Server server = serve(client, {.port = 0});
  client.compact();
  int threads = 0;
  for (const fs::directory_entry& thread : fs::directory_iterator("/proc/self/task")) {
    if (thread.path().filename() == std::to_string(gettid())) continue;
    std::ifstream status(thread.path() / "status");
    std::string word;
    while (status >> word && word != "SigBlk:") continue;
    std::uint64_t blocked = 0;
    status >> std::hex >> blocked;
    for (const int signal : {SIGHUP, SIGINT, SIGUSR1, SIGPIPE, SIGALRM, SIGTERM, SIGCHLD}) {
      BOOST_TEST((blocked >> (signal - 1) & 1) == 1, thread.path() << " takes " << signal);
    }
    ++threads;
  }
  BOOST_TEST(threads > 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
