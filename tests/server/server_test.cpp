#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "tests/query/deep_input.h"
#include "tests/server/client.h"

namespace sheaf::test {
namespace {

// The program, with its standard output and error on one pipe.
class Sheafd {
 public:
  explicit Sheafd(const std::string& flags, std::string_view setup = "true")
      : output_(::popen(fmt::format("{}; echo $$; exec '{}' {} 2>&1", setup, SHEAFD_PATH, flags).c_str(), "r")),
        process_(std::stoi(read_line())) {}

  std::string read_line() {
    char line[512] = {};
    return std::fgets(line, sizeof line, output_) != nullptr ? line : "";
  }

  void signal(int number) const { ::kill(process_, number); }
  int exit_status() { return ::pclose(output_); }

 private:
  std::FILE* output_;
  pid_t process_;
};

void check_refusal(const std::string& flags, std::string_view cause) {
  Sheafd refused(flags);
  const std::string line = refused.read_line();
  BOOST_TEST(line.find(cause) != std::string::npos, line);
  BOOST_TEST(WEXITSTATUS(refused.exit_status()) == 1);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(protocol, RunningServer)

BOOST_AUTO_TEST_CASE(the_legacy_opcode_serves_the_handshake_and_nothing_else) {
  const bson::Document hello = client.exchange(legacy_query("{isMaster: 1, helloOk: true, unheardOf: 1}"));
  BOOST_TEST(hello["ismaster"] == value("true"));
  BOOST_TEST(hello["msg"] == value("'isdbgrid'"));
  BOOST_TEST(hello["logicalSessionTimeoutMinutes"] == value("30"));

  BOOST_TEST(client.exchange(legacy_query("{ping: 1}"))["codeName"] == value("'UnsupportedOpQueryCommand'"));
}

BOOST_AUTO_TEST_CASE(a_document_sequence_is_the_commands_array) {
  client.exchange(
      message("{insert: 'c', $db: 'test'}", 0, sequence("documents", bson_of("{_id: 1}") + bson_of("{_id: 2}"))));

  BOOST_TEST(find() == value("[{_id: 1}, {_id: 2}]"));
}

BOOST_AUTO_TEST_CASE(more_to_come_gets_no_reply_even_for_an_error) {
  const std::string unanswered = message("{insert: 'c', documents: [{_id: 1}], $db: 'test'}", more_to_come) +
                                 message("{nope: 1, $db: 'test'}", more_to_come);

  BOOST_TEST(client.exchange(unanswered + message("{count: 'c', $db: 'test'}"))["n"] == value("1"));
}

BOOST_AUTO_TEST_CASE(bad_bson_gets_an_error_and_the_connection_goes_on) {
  std::string damaged = message("{ping: 1, $db: 'test'}");
  damaged.back() = 1;

  BOOST_TEST(client.exchange(damaged)["codeName"] == value("'InvalidBSON'"));
  BOOST_TEST(client.exchange(message("{ping: 1, $db: 'test'}"))["ok"] == value("1.0"));
}

BOOST_AUTO_TEST_CASE(bad_framing_closes_that_connection_only) {
  BOOST_TEST(Client(server.port()).exchange("GET / HTTP/1.1\r\n\r\n").empty());
  BOOST_TEST(Client(server.port()).exchange(message("{ping: 1, $db: 'test'}", 1, "junk")).empty());
  BOOST_TEST(client.exchange(message("{ping: 1, $db: 'test'}"))["ok"] == value("1.0"));
}

BOOST_AUTO_TEST_CASE(a_client_that_expects_tls_is_cut_off_at_once_and_the_log_says_why) {
  BOOST_TEST(client.exchange("\x16\x03\x01\x02 the rest of its hello").empty());
  BOOST_TEST(last_logged().find("--tlsMode") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_connection_beyond_the_limit_is_closed_and_counted) {
  const RunningServer small({.listen = {.port = 0}, .max_connections = 1});

  BOOST_TEST(Client(small.server.port()).run("{ping: 1, $db: 'test'}").empty());
  BOOST_TEST(at(small.client.run("{serverStatus: 1, $db: 'admin'}"), "connections.rejected") == value("1"));
}

BOOST_AUTO_TEST_CASE(a_replica_set_names_the_address_that_the_client_used) {
  const RunningServer set({.listen = {.port = 0}, .replica_set = "rs0"});
  const bson::Document hello = set.client.run("{hello: 1, $db: 'admin'}");

  BOOST_TEST(hello["setName"] == value("'rs0'"));
  BOOST_TEST(hello["hosts"] == value(fmt::format("['127.0.0.1:{}']", set.server.port())));
  BOOST_TEST(!hello.contains("msg"));
}

BOOST_AUTO_TEST_CASE(an_error_message_is_valid_text_whatever_the_request_held) {
  const bson::Document command = bson::Builder().add("\xFF", 1).add("$db", "test").finish();

  BOOST_TEST(reply_to(command)["errmsg"] == value("\"Sheaf has no command '\uFFFD'\""));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(sheafd)

BOOST_AUTO_TEST_CASE(a_signal_stops_it_cleanly_while_a_client_is_connected) {
  const TemporaryDirectory directory;
  for (const int signal : {SIGINT, SIGTERM}) {
    Sheafd running("--port 0 --dbpath " + directory.path());
    const std::string greeting = running.read_line();
    const Client client(std::stoi(greeting.substr(greeting.rfind(':') + 1)));
    client.exchange(message("{insert: 'c', documents: [{}], writeConcern: {w: 1}, $db: 'test'}"));
    BOOST_TEST(client.exchange(message("{count: 'c', $db: 'test'}"))["n"].as_int32() == (signal == SIGINT ? 1 : 2));
    running.signal(signal);
    BOOST_TEST(running.exit_status() == 0);
  }
}

BOOST_AUTO_TEST_CASE(the_longest_pipeline_runs_whatever_the_stack_limit_is) {
  const TemporaryDirectory directory;
#ifdef NDEBUG
  const std::string stage = "{$group: {_id: 1}}";
#else
  const std::string stage = "{$set: {_id: 1}}";  // Sanitizers make frames too large for that many of $group.
#endif
  const std::string longest =
      fmt::format("{{aggregate: 'c', pipeline: {}, cursor: {{}}, $db: 'test'}}", longest_pipeline(stage));
  for (const std::string_view limit : {"ulimit -s 64", "ulimit -s $(ulimit -Hs)"}) {
    Sheafd running("--port 0 --dbpath " + directory.path(), limit);
    const std::string greeting = running.read_line();
    const Client client(std::stoi(greeting.substr(greeting.rfind(':') + 1)));
    client.run("{insert: 'c', documents: [{}], $db: 'test'}");
    BOOST_TEST(at(client.run(longest), "cursor.firstBatch.0") == value("{_id: 1}"));
    running.signal(SIGTERM);
    BOOST_TEST(running.exit_status() == 0);
  }
}

BOOST_AUTO_TEST_CASE(its_files_are_private_and_a_socket_left_by_a_crash_is_replaced) {
  namespace fs = std::filesystem;
  const TemporaryDirectory directory;
  const std::string socket = directory.path() + "/s.sock";
  for (const int signal : {SIGKILL, SIGTERM}) {
    Sheafd running(fmt::format("--bind_ip {0} --dbpath {1}/data --logpath {1}/log", socket, directory.path()));
    BOOST_TEST(running.read_line().ends_with("%2Fs.sock\n"));
    BOOST_TEST(Client(server::Address::of_path(socket)).run("{ping: 1, $db: 'test'}")["ok"] == value("1.0"));
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(directory.path())) {
      BOOST_CHECK_MESSAGE((file.status().permissions() & ~fs::perms::owner_all) == fs::perms::none, file);
    }
    running.signal(signal);
    running.exit_status();
    BOOST_TEST(fs::exists(socket) == (signal == SIGKILL));
  }
  std::string line;
  std::getline(std::ifstream(directory.path() + "/log"), line);
  BOOST_TEST(document(line)["msg"] == value("'Serving'"));
}

BOOST_FIXTURE_TEST_CASE(a_refusal_names_its_cause_and_creates_nothing, RunningServer) {
  const std::string fresh = path() + "/fresh";
  check_refusal(fmt::format("--port {} --dbpath {}", server.port(), fresh), "Address already in use");
  check_refusal("--port 0 --setParameter nope=1 --dbpath " + fresh, "no parameter 'nope'");
  check_refusal("--port 0 --bind_ip_all --dbpath " + fresh, "add --auth");
  check_refusal("--port 0 --tlsMode requireTLS --tlsCertificateKeyFile /nope --dbpath " + fresh, "/nope: No such file");
  check_refusal("--port 0 --logpath /nope/log --dbpath " + fresh, "/nope/log: No such file");
  check_refusal("--port 0 --dbpath " + path(), "is in use");
  check_refusal("--port 0 --dbpath " + path() + "/SHEAF", "is not a directory");
  BOOST_TEST(!std::filesystem::exists(fresh));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
