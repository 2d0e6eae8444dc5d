#include "server/connection.h"

#include <algorithm>
#include <optional>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/commands/commands.h"
#include "query/service/instance.h"
#include "server/handshake.h"
#include "server/login.h"
#include "server/message_reader.h"
#include "server/wire.h"

namespace sheaf::server {
namespace {

// Fresh memory costs a page fault for every 4 KiB. So a connection keeps buffers above this size for as long as it
// keeps using them, and then gives them up.
constexpr std::size_t max_idle_buffer_size = 32 * 1024;
constexpr std::chrono::milliseconds large_buffer_lifetime(200);

class Connection {
 public:
  Connection(query::Instance& instance, query::Peer& peer, Transport& transport)
      : instance_(instance), peer_(peer), transport_(transport), login_(instance.engine, peer) {}

  void run() {
    std::optional<bool> awaited_login;
    for (;;) {
      const bool awaits_login = peer_.awaits_login();
      if (std::exchange(awaited_login, awaits_login) != awaits_login) {
        transport_.set_idle_timeout(awaits_login ? idle_timeout_before_login : std::chrono::seconds::zero());
      }
      const std::optional<std::string_view> bytes = reader_.next(awaits_login);
      if (!bytes) return;
      instance_.connections.requests.fetch_add(1, std::memory_order_relaxed);
      instance_.connections.bytes_in.fetch_add(std::ssize(*bytes), std::memory_order_relaxed);
      if (parse(*bytes)) answer();
      if (message_.wants_reply && !send_reply()) return;
      release_unused_buffers(bytes->size());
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
    if (message_.is_legacy && !is_handshake(name)) adapt_legacy_command(name);
    if (is_handshake(name)) {
      answer_handshake(instance_, peer_, message_.command, reply_);
    } else if (Login::handles(name)) {
      login_.answer(message_.command, reply_);
    } else {
      peer_.refresh(instance_.engine);
      query::run_command(
          instance_, {.command = message_.command, .sequences = message_.sequences, .caller = caller(), .peer = &peer_},
          reply_);
    }
  } catch (const Error& error) {
    refuse(error);
  }

  Caller caller() const {
    const bson::ValueView named = peer_.names_callers ? message_.command["$caller"] : bson::ValueView();
    return named.type() == bson::Type::Int64 ? static_cast<Caller>(named.as_int64()) : Caller::None;
  }

  // Beside the handshake, MongoDB still takes these as an OP_QUERY.
  void adapt_legacy_command(std::string_view name) {
    constexpr std::string_view taken[] = {"buildInfo", "buildinfo", "saslContinue", "saslStart"};
    if (std::ranges::count(taken, name) == 0)
      fail(ErrorCode::UnsupportedOpQueryCommand, "'{}' must be sent as OP_MSG: the driver is too old", name);
    if (message_.command.contains("$db")) return;
    legacy_command_ = bson::Builder().add_fields(message_.command).add("$db", message_.legacy_database).finish();
    message_.command = legacy_command_;
  }

  void refuse(const Error& error) {
    reply_.reset();
    query::add_failure(error, reply_);
  }

  bool send_reply() {
    const std::string_view document = reply_.finish_view().bytes();
    write_reply_header(message_, static_cast<std::int32_t>(++replies_), document.size(), header_);
    instance_.connections.bytes_out.fetch_add(std::ssize(header_) + std::ssize(document), std::memory_order_relaxed);
    return transport_.write(header_, document);
  }

  void release_unused_buffers(std::size_t request_size) {
    const std::size_t held = std::max(reader_.capacity(), reply_.capacity());
    if (held <= max_idle_buffer_size) return;
    const std::int64_t now_ms = steady_ms();
    if (4 * std::max(request_size, reply_.size()) >= held) large_buffer_used_ms_ = now_ms;
    const std::chrono::milliseconds left =
        large_buffer_lifetime - std::chrono::milliseconds(now_ms - large_buffer_used_ms_);
    if (left.count() > 0 && transport_.has_input_within(left)) return;
    message_ = {};
    reader_.release_memory();
    reply_.release_memory();
  }

  query::Instance& instance_;
  query::Peer& peer_;
  Transport& transport_;
  Login login_;
  MessageReader reader_{transport_};
  Message message_;
  bson::Document legacy_command_;
  bson::Builder reply_;
  std::string header_;
  std::uint32_t replies_ = 0;
  std::int64_t large_buffer_used_ms_ = 0;  // On the steady clock.
};

}  // namespace

void serve_connection(query::Instance& instance, query::Peer& peer, Transport& transport) {
  Connection(instance, peer, transport).run();
}

}  // namespace sheaf::server
