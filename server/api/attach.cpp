#include <filesystem>
#include <list>

#include "engine/base/fail.h"
#include "engine/bson/validate.h"
#include "query/api/direct_backend.h"
#include "query/api/session_state.h"
#include "server/api/log_in.h"
#include "server/message_reader.h"
#include "server/net/attach_point.h"
#include "server/wire.h"
#include "sheaf/server.h"

namespace sheaf {

namespace detail {
namespace {

// An owner that is stopped, or a child of a dead one that has inherited its socket, would never answer.
constexpr std::chrono::seconds greeting_timeout(10);

// A connection to a store's owner, for one thread at a time.
class OwnerConnection {
 public:
  OwnerConnection(const server::AttachPoint& point, const AttachOptions& options) : socket_(point.connect()) {
    socket_.set_idle_timeout(greeting_timeout);
    const auto run = [this](const Document& command) {
      Document reply = exchange(Access::view(command));
      check_ok(reply);
      return reply;
    };
    run({{"hello", 1}, {"sheafAttach", {{"readOnly", options.read_only}}}, {"$db", "admin"}});
    if (!options.user.empty()) log_in(options, run);
    socket_.set_idle_timeout({});
  }

  bool is_lost() const { return socket_.has_input_ended(); }
  void interrupt() const { socket_.shut_down(SHUT_RDWR); }

  // Throws HostUnreachable if the connection is lost.
  Document exchange(bson::DocumentView command) {
    constexpr std::size_t kept_buffer_size = 1 << 20;
    const std::size_t body_offset =
        server::header_size + sizeof(std::uint32_t) + 1;  // Past the flags and the section's kind.
    if (body_offset + command.bytes().size() > server::max_message_size)
      fail(ErrorCode::BSONObjectTooLarge, "a command may have {} bytes", server::max_message_size);
    server::write_reply_header({}, 1, command.bytes().size(), header_);  // A request has the same header.
    const std::optional<std::string_view> reply =
        socket_.write(header_, command.bytes()) ? reader_.next(false) : std::nullopt;
    if (!reply || reply->size() < body_offset)
      fail(ErrorCode::HostUnreachable, "the store's owner has closed the connection");
    Document copy = Access::share(share(std::string(reply->substr(body_offset))));
    if (reader_.capacity() > kept_buffer_size) reader_.release_memory();
    return copy;
  }

 private:
  server::Socket socket_;
  server::MessageReader reader_{socket_};
  std::string header_;
};

// Sends commands to the process that has the store open, on as many connections as there are calls at once.
class Attached final : public DirectBackend {
 public:
  Attached(const std::string& directory, AttachOptions options)
      : DirectBackend(options.sync), point_(directory), options_(std::move(options)) {
    idle_.emplace_back(point_, options_);
  }

  ~Attached() override {
    if (!is_inherited()) end_sessions();
  }

  void close() override {
    check_process();
    end_sessions();
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    idle_.clear();
    for (const OwnerConnection& connection : busy_) connection.interrupt();
  }

 private:
  using Connections = std::list<OwnerConnection>;

  Document exchange(bson::Builder& command) override {
    const bson::DocumentView whole = command.add("$caller", static_cast<std::int64_t>(this_thread())).finish_view();
    try {
      const auto connection = take_connection();
      try {
        Document reply = connection->exchange(whole);
        release(connection, true);
        return reply;
      } catch (...) {
        release(connection, false);
        throw;
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::HostUnreachable) throw;
      const Document failure{{"ok", 0}, {"code", static_cast<std::int32_t>(error.code())}, {"errmsg", error.what()}};
      // The next owner knows from the session's record whether the commit happened.
      return whole.front().name == "commitTransaction" ? failure.with("errorLabels", array(unknown_commit_label))
                                                       : failure;
    }
  }

  Connections::iterator take_connection() {
    std::unique_lock lock(mutex_);
    if (is_closed_) fail_as_closed();
    while (!idle_.empty() && idle_.front().is_lost()) idle_.pop_front();
    if (idle_.empty()) {
      lock.unlock();
      Connections opened;
      opened.emplace_back(point_, options_);
      lock.lock();
      idle_.splice(idle_.begin(), opened);
    }
    busy_.splice(busy_.begin(), idle_, idle_.begin());
    return busy_.begin();
  }

  void release(Connections::iterator connection, bool is_usable) {
    const std::lock_guard lock(mutex_);
    is_usable && !is_closed_ ? idle_.splice(idle_.begin(), busy_, connection) : void(busy_.erase(connection));
  }

  void end_sessions() noexcept try {
    bson::Builder command = command_to_end_sessions();
    exchange(command);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): they expire.
  }

  const server::AttachPoint point_;
  const AttachOptions options_;
  std::mutex mutex_;  // Guards the rest.
  Connections idle_;
  Connections busy_;
  bool is_closed_ = false;
};

}  // namespace
}  // namespace detail

Client attach(const std::string& directory, const AttachOptions& options) {
  if (std::error_code unreadable; !std::filesystem::is_directory(directory, unreadable))
    fail(ErrorCode::InvalidPath, "{} is not a Sheaf data directory", directory);
  return detail::Access::client(std::make_shared<detail::Attached>(std::filesystem::absolute(directory), options));
}

}  // namespace sheaf
