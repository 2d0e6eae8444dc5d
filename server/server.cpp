#include "server/server.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/base/fail.h"
#include "engine/base/thread.h"
#include "query/service/instance.h"
#include "server/connection.h"
#include "server/net/attach_point.h"
#include "server/net/listener.h"
#include "server/net/tls.h"
#include "server/wire.h"

namespace sheaf::server {
namespace {

using query::Severity;

// Out of descriptors or threads, trying again at once would only spin.
constexpr std::chrono::milliseconds pause_after_failed_accept(100);

// It looks at the socket and reads nothing, so it serves TLS too. As in MongoDB, a client that has shut down only its
// sending side counts as gone: until a reply is sent, TCP cannot tell it from one that has closed the connection.
class SocketProbe final : public DisconnectProbe {
 public:
  SocketProbe(const Socket& socket, const std::atomic<bool>& is_stopping)
      : socket_(socket), is_stopping_(is_stopping) {}

  // A server that stops ends the input itself. It sets the flag first, so the flag is read last.
  bool is_disconnected() const override { return socket_.has_input_ended() && (!is_stopping_ || socket_.is_broken()); }

 private:
  const Socket& socket_;
  const std::atomic<bool>& is_stopping_;
};

bool begins_tls(std::string_view header) { return header.starts_with("\x16\x03") && !has_known_opcode(header); }

}  // namespace

class Server::Impl {
 public:
  Impl(Settings settings, query::Log& log)
      : settings_(std::move(settings)),
        deployment_{.requires_login = settings_.requires_login,
                    .replica_set = settings_.replica_set,
                    .command_line = settings_.command_line,
                    .log = &log,
                    .logs_connections = settings_.logs_connections,
                    .controls = settings_.controls} {
    if (settings_.tls.mode != TlsSettings::Mode::Disabled) tls_.emplace(settings_.tls);
    listeners_ = Listener::open_all(settings_.listen);
  }

  const Address& first_address() const { return listeners_.front().address(); }

  void allow_attach(const std::string& directory) {
    attach_point_.emplace(directory);
    attach_point_->remove_stale_file();
    listeners_.emplace_back(attach_point_->address(), attach_point_->permissions());
  }

  void start(query::Instance& instance) {
    instance_ = &instance;
    deployment_.is_held = settings_.is_held;
    deployment_.hands_over = settings_.hands_over;
    deployment_.port = first_address().is_path() ? 0 : first_address().port();
    instance.connections.allowed = static_cast<std::int64_t>(settings_.max_connections);
    for (const Listener& listener : listeners_) warn_if_exposed(listener.address());
    for (const Listener& listener : listeners_) {
      accepting_.emplace_back("sheaf-accept", [this, &listener] {
        while (!is_stopping_) accept_one(listener);
      });
    }
  }

  void stop() {
    is_stopping_ = true;
    for (const Listener& listener : listeners_) listener.interrupt();
    accepting_.clear();

    std::unique_lock lock(mutex_);
    // A running command may still send its reply. A client that does not read it is cut off after a moment.
    for (const int directions : {SHUT_RD, SHUT_RDWR}) {
      for (const ConnectionThread& connection : open_) connection.socket.shut_down(directions);
      all_closed_.wait_for(lock, std::chrono::seconds(1), [&] { return open_.empty(); });
    }
    all_closed_.wait(lock, [&] { return open_.empty(); });
    finished_.clear();
  }

 private:
  struct ConnectionThread {
    Socket socket;
    Thread thread;  // The thread blocks SIGPIPE, which OpenSSL's writes can raise.
  };

  void warn_if_exposed(const Address& address) {
    const auto warn = [&](std::string_view message) {
      const bson::Document where = bson::Builder().add("address", address.text()).finish();
      deployment_.startup_warnings.push_back(query::log_line(Severity::Warning, "CONTROL", message, where));
      deployment_.log->write_line(deployment_.startup_warnings.back());
    };
    if (address.is_local()) return;
    if (!settings_.requires_login) warn("Whoever can reach this address can read and write everything");
    if (settings_.tls.mode != TlsSettings::Mode::Required) warn("Data can cross the network unencrypted");
  }

  void accept_one(const Listener& listener) try {
    std::list<ConnectionThread> accepted;
    const auto connection = accepted.insert(accepted.end(), {.socket = listener.accept()});
    std::unique_lock lock(mutex_);
    if (open_.size() >= settings_.max_connections) {
      lock.unlock();
      ++instance_->connections.rejected;
      return log(Severity::Warning, "Connection refused", bson::Builder().add("cause", "--maxConns is reached"));
    }
    connection->thread = Thread("sheaf-client", [this, connection] {
      serve(connection->socket);
      retire(connection);
    });
    open_.splice(open_.end(), accepted);
  } catch (const std::exception& error) {
    if (is_stopping_) return;
    log(Severity::Warning, "Connection refused", bson::Builder().add("cause", error.what()));
    std::this_thread::sleep_for(pause_after_failed_accept);
  }

  void serve(Socket& socket) {
    const Address near = Address::near_end_of(socket.descriptor());
    const Address far = Address::far_end_of(socket.descriptor());
    const std::string client = near.is_path() ? near.text() : far.text();
    const std::int32_t id = instance_->connections.open(client);
    query::Peer peer(deployment_, {.client = client,
                                   .server = settings_.public_address.empty() ? near.text() : settings_.public_address,
                                   .is_local = far.is_local(),
                                   .connection_id = id});
    const SocketProbe probe(socket, is_stopping_);
    peer.disconnect_probe = &probe;
    bson::Builder about;
    about.add("client", peer.route.client).add("connectionId", id);
    if (settings_.logs_connections) log(Severity::Information, "Connection accepted", about);
    try {
      if (tls_ || settings_.requires_login) socket.set_idle_timeout(idle_timeout_before_login);
      if (const std::string header = socket.peek(header_size); header.size() == header_size) {
        const std::unique_ptr<Transport> secured = secure(socket, header, near);
        serve_connection(*instance_, peer, secured ? *secured : socket);
      }
      if (settings_.logs_connections) log(Severity::Information, "Connection ended", about);
    } catch (const std::exception& error) {
      log(Severity::Warning, "Connection cut", about.add("cause", error.what()));
    }
    instance_->connections.close(id);
  }

  // Starts TLS, or returns null for a connection that does without it. One through a Unix socket always may.
  std::unique_ptr<Transport> secure(Socket& socket, std::string_view header, const Address& near) const {
    if (begins_tls(header)) {
      if (!tls_) fail(ErrorCode::SSLHandshakeFailed, "the client uses TLS, and the server runs without --tlsMode");
      return tls_->accept(socket);
    }
    if (settings_.tls.mode == TlsSettings::Mode::Required && !near.is_path()) {
      fail(ErrorCode::SSLHandshakeFailed, "the server requires TLS, and the client does not use it");
    }
    return nullptr;
  }

  // A thread cannot join itself, so each joins the one that finished before it.
  void retire(std::list<ConnectionThread>::iterator connection) {
    std::list<ConnectionThread> earlier;
    const std::lock_guard lock(mutex_);
    connection->socket.close();
    earlier.swap(finished_);
    finished_.splice(finished_.end(), open_, connection);
    all_closed_.notify_all();
  }

  void log(Severity severity, std::string_view message, bson::Builder attributes) const {
    deployment_.log->write(severity, "NETWORK", message, attributes.finish_view());
  }

  const Settings settings_;
  query::Deployment deployment_;  // Constant once the first connection is accepted.
  std::optional<Tls> tls_;
  std::optional<AttachPoint> attach_point_;
  std::list<Listener> listeners_;
  query::Instance* instance_ = nullptr;
  std::atomic<bool> is_stopping_ = false;

  std::mutex mutex_;
  std::condition_variable all_closed_;
  std::list<ConnectionThread> open_;      // Guarded by mutex_.
  std::list<ConnectionThread> finished_;  // Guarded by mutex_. It holds at most one connection.
  std::vector<Thread> accepting_;
};

Server::Server(Settings settings, query::Log& log) : impl_(std::make_unique<Impl>(std::move(settings), log)) {}
Server::~Server() { stop(); }

std::uint16_t Server::port() const { return impl_->first_address().port(); }

std::string Server::uri() const {
  const Address& address = impl_->first_address();
  if (address.is_path()) return "mongodb://" + absl::StrReplaceAll(address.text(), {{"/", "%2F"}, {"%", "%25"}});
  return fmt::format("mongodb://{}:{}", address.host() == "0.0.0.0" ? "127.0.0.1" : address.host(), address.port());
}

void Server::allow_attach(const std::string& directory) { impl_->allow_attach(directory); }
void Server::start(query::Instance& instance) { impl_->start(instance); }
void Server::stop() { impl_->stop(); }

}  // namespace sheaf::server
