#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "engine/fail.h"
#include "server/server.h"
#include "server/wire.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

constexpr std::int32_t op_reply = 1;
constexpr std::int32_t op_query = 2004;
constexpr std::int32_t op_msg = 2013;
constexpr std::uint32_t more_to_come = 2;

template <class Number>
std::string bytes_of(Number number) {
  std::string bytes;
  append_little_endian(bytes, number);
  return bytes;
}

std::string bson_of(std::string_view text) { return std::string(document(text).bytes()); }

std::string packet(std::int32_t opcode, const std::string& content) {
  const auto size = static_cast<std::int32_t>(server::header_size + content.size());
  return bytes_of(size) + bytes_of(7) + bytes_of(0) + bytes_of(opcode) + content;
}

std::string message(std::string_view command, std::uint32_t flags = 0, const std::string& more_sections = {}) {
  return packet(op_msg, bytes_of(flags) + '\0' + bson_of(command) + more_sections);
}

std::string sequence(const std::string& name, const std::string& documents) {
  return '\1' + bytes_of(static_cast<std::int32_t>(4 + name.size() + 1 + documents.size())) + name + '\0' + documents;
}

std::string legacy_query(std::string_view command) {
  return packet(op_query, bytes_of(0) + "admin.$cmd" + '\0' + bytes_of(0) + bytes_of(-1) + bson_of(command));
}

class Client {
 public:
  explicit Client(std::uint16_t port) : socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    BOOST_REQUIRE(::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  ~Client() { ::close(socket_); }

  void send(const std::string& bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  // The empty document if the server hangs up.
  bson::Document exchange(const std::string& bytes) const {
    send(bytes);
    std::string header(server::header_size, 0);
    if (::recv(socket_, header.data(), header.size(), MSG_WAITALL) <= 0) return {};
    std::string content(load<std::uint32_t>(header.data()) - header.size(), 0);
    ::recv(socket_, content.data(), content.size(), MSG_WAITALL);
    BOOST_TEST(load<std::int32_t>(&header[8]) == 7);
    return bson::Document(share(content.substr(load<std::int32_t>(&header[12]) == op_reply ? 20 : 5)));
  }

 private:
  int socket_;
};

struct RunningServer : TemporaryDatabase {
  RunningServer() { server.start(instance()); }

  server::Server server{0, [](std::string_view /*message*/) {}};
  Client client{server.port()};
};

// The program, with its standard output and error on one pipe.
class Sheafd {
 public:
  explicit Sheafd(const std::string& flags)
      : output_(::popen(fmt::format("echo $$; exec '{}' {} 2>&1", SHEAFD_PATH, flags).c_str(), "r")),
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

BOOST_FIXTURE_TEST_CASE(a_refusal_names_its_cause_and_creates_nothing, RunningServer) {
  const std::string fresh = path() + "/fresh";
  check_refusal(fmt::format("--port {} --dbpath {}", server.port(), fresh), "Address already in use");
  check_refusal("--port 0 --setParameter nope=1 --dbpath " + fresh, "no parameter 'nope'");
  check_refusal("--port 0 --dbpath " + path(), "is in use");
  check_refusal("--port 0 --dbpath " + path() + "/SHEAF", "is not a directory");
  BOOST_TEST(!std::filesystem::exists(fresh));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
