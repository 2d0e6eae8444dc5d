#include "server/connection.h"

#include <algorithm>
#include <optional>

#include "engine/base/fail.h"
#include "query/commands/commands.h"
#include "query/service/instance.h"
#include "server/handshake.h"
#include "server/login.h"
#include "server/wire.h"

namespace sheaf::server {
namespace {

constexpr std::size_t initial_buffer_size = 16 * 1024;
// A connection keeps its buffers between requests only up to this size.
constexpr std::size_t max_idle_buffer_size = 1024 * 1024;

constexpr std::size_t max_message_size_before_login = 64 * 1024;

// Cuts a stream into messages, usually with one read for each.
class MessageReader {
 public:
  explicit MessageReader(Transport& transport) : transport_(transport), buffer_(initial_buffer_size, 0) {}

  // Returns the next message, which is valid until the next call, or nothing once the client has hung up.
  std::optional<std::string_view> next(bool awaits_login) {
    if (begin_ == end_) {
      begin_ = end_ = 0;
      if (buffer_.size() > max_idle_buffer_size) std::string(initial_buffer_size, 0).swap(buffer_);
    }
    if (!receive(header_size)) return std::nullopt;
    const std::size_t size = message_size({&buffer_[begin_], header_size});
    if (awaits_login && size > max_message_size_before_login) {
      fail(ErrorCode::ProtocolError, "before a login, a message may have {} bytes", max_message_size_before_login);
    }
    if (!receive(size)) return std::nullopt;
    return std::string_view(&buffer_[std::exchange(begin_, begin_ + size)], size);
  }

 private:
  // The buffer grows with the bytes that arrive, not with those that a header promises.
  bool receive(std::size_t size) {
    while (end_ - begin_ < size) {
      if (end_ == buffer_.size()) {
        buffer_.erase(0, begin_);
        end_ -= std::exchange(begin_, 0);
        buffer_.resize(std::max(initial_buffer_size, std::min(size, 4 * end_ + initial_buffer_size)));
      }
      const std::size_t count = transport_.read_some(std::span(buffer_).subspan(end_));
      if (count == 0) return false;
      end_ += count;
    }
    return true;
  }

  Transport& transport_;
  std::string buffer_;
  std::size_t begin_ = 0;  // The unread bytes are those from here to end_.
  std::size_t end_ = 0;
};

class Connection {
 public:
  Connection(query::Instance& instance, query::Peer& peer, Transport& transport, std::int32_t id)
      : instance_(instance), peer_(peer), transport_(transport), id_(id), login_(instance.engine, peer) {}

  void run() {
    MessageReader reader(transport_);
    std::optional<bool> awaited_login;
    for (;;) {
      const bool awaits_login = peer_.awaits_login();
      if (std::exchange(awaited_login, awaits_login) != awaits_login) {
        transport_.set_idle_timeout(awaits_login ? idle_timeout_before_login : std::chrono::seconds::zero());
      }
      const std::optional<std::string_view> bytes = reader.next(awaits_login);
      if (!bytes) return;
      if (parse(*bytes)) answer();
      if (message_.wants_reply && !send_reply()) return;
    }
  }

 private:
  // Parses a request. Returns false if that failed, and the reply is an error already.
  bool parse(std::string_view bytes) try {
    parse_message(bytes, message_);
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::ProtocolError) throw;
    refuse(error);
    return false;
  }

  void answer() try {
    const std::string_view name = message_.command.front().name;
    if (is_handshake(name)) {
      answer_handshake(instance_, peer_, id_, message_.command, reply_);
    } else if (message_.is_legacy) {
      fail(ErrorCode::UnsupportedOpQueryCommand, "'{}' must be sent as OP_MSG: the driver is too old", name);
    } else if (Login::handles(name)) {
      login_.answer(message_.command, reply_);
    } else {
      peer_.refresh(instance_.engine);
      query::run_command(instance_, {.command = message_.command, .sequences = message_.sequences, .peer = &peer_},
                         reply_);
    }
  } catch (const Error& error) {
    refuse(error);
  }

  void refuse(const Error& error) {
    reply_.reset();
    query::add_failure(error, reply_);
  }

  bool send_reply() {
    const std::string_view document = reply_.finish_view().bytes();
    write_reply_header(message_, static_cast<std::int32_t>(++replies_), document.size(), header_);
    const bool is_sent = transport_.write(header_, document);
    if (document.size() > max_idle_buffer_size) reply_.release_memory();
    return is_sent;
  }

  query::Instance& instance_;
  query::Peer& peer_;
  Transport& transport_;
  const std::int32_t id_;
  Login login_;
  Message message_;
  bson::Builder reply_;
  std::string header_;
  std::uint32_t replies_ = 0;
};

}  // namespace

void serve_connection(query::Instance& instance, query::Peer& peer, Transport& transport, std::int32_t connection_id) {
  Connection(instance, peer, transport, connection_id).run();
}

}  // namespace sheaf::server
