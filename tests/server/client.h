#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include "engine/base/fail.h"
#include "query/service/monitor/log.h"
#include "server/net/address.h"
#include "server/server.h"
#include "server/wire.h"
#include "tests/support/temporary_database.h"

// A client that sends whatever bytes it is given, and a server for it.
namespace sheaf::test {

inline constexpr std::int32_t op_reply = 1;
inline constexpr std::int32_t op_query = 2004;
inline constexpr std::int32_t op_msg = 2013;
inline constexpr std::uint32_t more_to_come = 2;

template <class Number>
std::string bytes_of(Number number) {
  std::string bytes;
  append_little_endian(bytes, number);
  return bytes;
}

inline std::string bson_of(std::string_view text) { return std::string(document(text).bytes()); }

inline std::string packet(std::int32_t opcode, const std::string& content) {
  const auto size = static_cast<std::int32_t>(server::header_size + content.size());
  return bytes_of(size) + bytes_of(7) + bytes_of(0) + bytes_of(opcode) + content;
}

inline std::string message(std::string_view command, std::uint32_t flags = 0, const std::string& more_sections = {}) {
  return packet(op_msg, bytes_of(flags) + '\0' + bson_of(command) + more_sections);
}

inline std::string sequence(const std::string& name, const std::string& documents) {
  return '\1' + bytes_of(static_cast<std::int32_t>(4 + name.size() + 1 + documents.size())) + name + '\0' + documents;
}

inline std::string legacy_query(std::string_view command) {
  return packet(op_query, bytes_of(0) + "admin.$cmd" + '\0' + bytes_of(0) + bytes_of(-1) + bson_of(command));
}

inline server::Address loopback(std::uint16_t port) {
  server::Address address = server::Address::resolve("127.0.0.1", false).front();
  address.set_port(port);
  return address;
}

class Client {
 public:
  explicit Client(const server::Address& address) : socket_(::socket(address.family(), SOCK_STREAM, 0)) {
    BOOST_REQUIRE(::connect(socket_, address.data(), address.size()) == 0);
  }
  explicit Client(std::uint16_t port) : Client(loopback(port)) {}
  ~Client() { ::close(socket_); }

  void send(const std::string& bytes) const { ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  void stop_sending() const { ::shutdown(socket_, SHUT_WR); }

  // The empty document if the server hangs up.
  bson::Document exchange(const std::string& bytes) const {
    send(bytes);
    return receive();
  }

  bson::Document receive() const {
    std::string header(server::header_size, 0);
    if (::recv(socket_, header.data(), header.size(), MSG_WAITALL) <= 0) return {};
    std::string content(load<std::uint32_t>(header.data()) - header.size(), 0);
    ::recv(socket_, content.data(), content.size(), MSG_WAITALL);
    BOOST_TEST(load<std::int32_t>(&header[8]) == 7);
    return bson::Document(share(content.substr(load<std::int32_t>(&header[12]) == op_reply ? 20 : 5)));
  }

  bson::Document run(std::string_view command) const { return exchange(message(command)); }

 private:
  int socket_;
};

struct RunningServer : TemporaryDatabase {
  explicit RunningServer(server::Settings settings = {.listen = {.port = 0}}) : server(std::move(settings), log) {
    server.start(instance());
  }

  std::string last_logged() const { return log.tail().lines.back(); }

  query::Log log{[](std::string_view /*line*/) {}};
  server::Server server;
  Client client{server.port()};
};

}  // namespace sheaf::test
