#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "query/service/hello.h"
#include "query/service/request.h"

// MongoDB's wire protocol: OP_MSG, and the OP_QUERY with which drivers open a connection.
namespace sheaf::server {

inline constexpr std::size_t header_size = 16;
using query::max_message_size;

// A request, as views of the bytes that it arrived in.
struct Message {
  std::int32_t id = 0;
  bool is_legacy = false;  // Whether the request is an OP_QUERY, which OP_REPLY answers.
  bool wants_reply = true;
  std::string_view legacy_database;  // An OP_QUERY names its database outside the command.
  bson::DocumentView command;
  std::vector<query::Request::Sequence> sequences;
};

bool has_known_opcode(std::string_view header);

// The length that a header announces. Throws ProtocolError if no message could have it.
std::size_t message_size(std::string_view header);

// Parses a request. It fills in how to reply before it reads the content, so that the content's errors can be answered.
// Throws ProtocolError if the connection cannot be trusted any further, and other errors if only this request is bad.
void parse_message(std::string_view bytes, Message& message);

// Replaces `out` with the bytes that go before a reply document of that size.
void write_reply_header(const Message& request, std::int32_t reply_id, std::size_t document_size, std::string& out);

}  // namespace sheaf::server
