#include "server/server.h"

// Boost 1.74 uses std::exchange without including it.
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "engine/fail.h"
#include "query/command/instance.h"
#include "server/conversation.h"

namespace sheaf::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;

// Out of descriptors or threads, trying again at once would only spin.
constexpr std::chrono::milliseconds pause_after_failed_accept(100);

class SocketTransport final : public Transport {
 public:
  explicit SocketTransport(tcp::socket& socket) : socket_(socket) { socket_.set_option(tcp::no_delay(true)); }

  std::size_t read_some(std::span<char> into) override {
    boost::system::error_code lost;
    return socket_.read_some(asio::buffer(into.data(), into.size()), lost);
  }

  void write(std::string_view header, std::string_view document) override {
    asio::write(socket_, std::array{asio::buffer(header), asio::buffer(document)},
                [](const boost::system::error_code& error, std::size_t /*written*/) { return error ? 0 : SIZE_MAX; });
  }

 private:
  tcp::socket& socket_;
};

// Makes a blocked call on the socket return. Unlike Asio's own functions, it is safe while another thread uses the
// socket.
void shut_down(auto& socket, int directions) { ::shutdown(socket.native_handle(), directions); }

}  // namespace

class Server::Impl {
 public:
  Impl(std::uint16_t port, Log log) : log_(std::move(log)) {
    try {
      acceptor_ = tcp::acceptor(io_, tcp::endpoint(asio::ip::address_v4::loopback(), port));
    } catch (const boost::system::system_error& error) {
      fail(ErrorCode::SocketException, "cannot listen on 127.0.0.1:{}: {}", port, error.code().message());
    }
    port_ = acceptor_.local_endpoint().port();
  }

  std::uint16_t port() const { return port_; }

  void start(query::Instance& instance) {
    accepting_ = std::jthread([this, &instance](const std::stop_token& stop) {
      while (!stop.stop_requested()) accept_one(instance, stop);
    });
  }

  void stop() {
    accepting_.request_stop();
    shut_down(acceptor_, SHUT_RDWR);
    accepting_ = {};

    std::unique_lock lock(mutex_);
    // A running command may still send its reply. A client that does not read it is cut off after a moment.
    for (const int directions : {SHUT_RD, SHUT_RDWR}) {
      for (Connection& connection : open_) shut_down(connection.socket, directions);
      all_closed_.wait_for(lock, std::chrono::seconds(1), [&] { return open_.empty(); });
    }
    all_closed_.wait(lock, [&] { return open_.empty(); });
    finished_.clear();
  }

 private:
  struct Connection {
    tcp::socket socket;
    std::jthread thread;
  };

  void accept_one(query::Instance& instance, const std::stop_token& stop) try {
    std::list<Connection> accepted;
    const auto connection = accepted.insert(accepted.end(), {.socket = acceptor_.accept()});
    const std::lock_guard lock(mutex_);
    connection->thread =
        std::jthread([this, &instance, connection, id = ++last_id_] { serve(instance, connection, id); });
    open_.splice(open_.end(), accepted);
  } catch (const std::exception& error) {
    if (stop.stop_requested()) return;
    log_(fmt::format("cannot accept a connection: {}", error.what()));
    std::this_thread::sleep_for(pause_after_failed_accept);
  }

  void serve(query::Instance& instance, std::list<Connection>::iterator connection, std::int32_t id) {
    ++instance.connections.created;
    ++instance.connections.current;
    try {
      SocketTransport transport(connection->socket);
      converse(instance, transport, id);
    } catch (const boost::system::system_error&) {  // NOLINT(bugprone-empty-catch): the client has gone.
    } catch (const std::exception& error) {
      log_(fmt::format("closed connection {}: {}", id, error.what()));
    }
    --instance.connections.current;

    // A thread cannot join itself, so each joins the one that finished before it.
    std::list<Connection> earlier;
    const std::lock_guard lock(mutex_);
    boost::system::error_code ignored;
    connection->socket.close(ignored);  // NOLINT(bugprone-unused-return-value): the same code as `ignored`.
    earlier.swap(finished_);
    finished_.splice(finished_.end(), open_, connection);
    all_closed_.notify_all();
  }

  Log log_;
  asio::io_context io_;  // Never run: every call blocks.
  tcp::acceptor acceptor_{io_};
  std::uint16_t port_ = 0;
  std::int32_t last_id_ = 0;

  std::mutex mutex_;
  std::condition_variable all_closed_;
  std::list<Connection> open_;      // Guarded by mutex_.
  std::list<Connection> finished_;  // Guarded by mutex_. At most one.
  std::jthread accepting_;
};

Server::Server(std::uint16_t port, Log log) : impl_(std::make_unique<Impl>(port, std::move(log))) {}
Server::~Server() { stop(); }

std::uint16_t Server::port() const { return impl_->port(); }
void Server::start(query::Instance& instance) { impl_->start(instance); }
void Server::stop() { impl_->stop(); }

}  // namespace sheaf::server
