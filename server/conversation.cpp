#include "server/conversation.h"

#include <algorithm>
#include <optional>

#include "engine/clock.h"
#include "engine/fail.h"
#include "query/command/instance.h"

namespace sheaf::server {
namespace {

constexpr std::size_t initial_buffer_size = 16 * 1024;
// A connection keeps its buffers between requests only up to this size.
constexpr std::size_t max_idle_buffer_size = 1024 * 1024;

constexpr std::int32_t max_wire_version = 25;  // MongoDB 8.0.

// Cuts a stream into messages, usually with one read for each.
class MessageReader {
 public:
  explicit MessageReader(Transport& transport) : transport_(transport), buffer_(initial_buffer_size, 0) {}

  // Valid until the next call. Nothing once the client has hung up.
  std::optional<std::string_view> next() {
    if (begin_ == end_) {
      begin_ = end_ = 0;
      if (buffer_.size() > max_idle_buffer_size) std::string(initial_buffer_size, 0).swap(buffer_);
    }
    if (!receive(header_size)) return std::nullopt;
    const std::size_t size = message_size({&buffer_[begin_], header_size});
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

bool is_handshake(std::string_view command) {
  return command == "hello" || command == "isMaster" || command == "ismaster";
}

// Sheaf presents itself as a router. Drivers then use transactions and retry writes on a bare URI, and keep to the
// address that they were given, which they would not for a replica set. Leaving out `topologyVersion` makes them poll
// instead of asking for a stream of replies.
void answer_handshake(const query::Instance& instance, bson::DocumentView command, std::int32_t connection_id,
                      bson::Builder& reply) {
  reply.reset();
  reply.add(command.front().name == "hello" ? "isWritablePrimary" : "ismaster", true).add("msg", "isdbgrid");
  if (command["helloOk"].is_truthy()) reply.add("helloOk", true);
  reply.add("maxBsonObjectSize", static_cast<std::int32_t>(bson::max_document_size));
  reply.add("maxMessageSizeBytes", static_cast<std::int32_t>(max_message_size));
  reply.add("maxWriteBatchSize", static_cast<std::int32_t>(query::max_write_batch));
  reply.add("localTime", bson::Value(bson::Date{wall_ms()}));
  reply.add("logicalSessionTimeoutMinutes", bson::Value::narrowest(instance.parameters.session_timeout_minutes));
  reply.add("connectionId", connection_id).add("minWireVersion", 0).add("maxWireVersion", max_wire_version);
  reply.add("readOnly", false).add("ok", 1.0);
}

}  // namespace

void converse(query::Instance& instance, Transport& transport, std::int32_t connection_id) {
  MessageReader reader(transport);
  Message message;
  bson::Builder reply;
  std::string header;
  std::uint32_t replies = 0;
  while (const std::optional<std::string_view> bytes = reader.next()) {
    try {
      parse_message(*bytes, message);
      const std::string_view name = message.command.front().name;
      if (is_handshake(name)) {
        answer_handshake(instance, message.command, connection_id, reply);
      } else if (message.is_legacy) {
        fail(ErrorCode::UnsupportedOpQueryCommand, "'{}' must be sent as OP_MSG: the driver is too old", name);
      } else {
        query::run_command(instance, message.request(), reply);
      }
    } catch (const Error& error) {
      if (error.code() == ErrorCode::ProtocolError) throw;
      reply.reset();
      query::add_failure(error, reply);
    }
    if (!message.wants_reply) continue;
    const std::string_view document = reply.finish_view().bytes();
    write_reply_header(message, static_cast<std::int32_t>(++replies), document.size(), header);
    transport.write(header, document);
    if (document.size() > max_idle_buffer_size) reply.release_memory();
  }
}

}  // namespace sheaf::server
