#include "server/wire.h"

#include <algorithm>
#include <boost/crc.hpp>

#include "engine/base/fail.h"
#include "engine/bson/validate.h"

namespace sheaf::server {
namespace {

enum class Opcode : std::int32_t { Reply = 1, Query = 2004, Message = 2013 };
enum class SectionKind : std::uint8_t { Body = 0, Sequence = 1 };

constexpr std::uint32_t has_checksum = 1 << 0;
constexpr std::uint32_t more_to_come = 1 << 1;
constexpr std::uint32_t flags_that_must_be_known = 0xFFFF;

constexpr std::size_t max_sequences = 8;
// A command has room for its own fields around a document of the largest size.
constexpr std::size_t max_command_size = bson::max_document_size + 16 * 1024;

using Crc32c = boost::crc_optimal<32, 0x1EDC'6F41, 0xFFFF'FFFF, 0xFFFF'FFFF, true, true>;

[[noreturn]] void malformed(std::string_view problem) {
  fail(ErrorCode::ProtocolError, "malformed message: {}", problem);
}

// Each take_ function reads one item from the front of `rest`, and removes it.
std::string_view take_bytes(std::string_view& rest, std::size_t size) {
  if (size > rest.size()) malformed("it is shorter than its content says");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

template <class Number>
Number take_number(std::string_view& rest) {
  return load<Number>(take_bytes(rest, sizeof(Number)).data());
}

std::string_view take_c_string(std::string_view& rest) {
  const std::string_view text = take_bytes(rest, rest.find('\0'));
  rest.remove_prefix(1);
  return text;
}

bson::DocumentView take_document(std::string_view& rest) {
  const bson::DocumentView document = bson::validate(rest);
  if (document.bytes().size() > max_command_size) {
    fail(ErrorCode::BSONObjectTooLarge, "a document may have {} bytes", bson::max_document_size);
  }
  rest.remove_prefix(document.bytes().size());
  return document;
}

query::Request::Sequence take_sequence(std::string_view& rest) {
  std::string_view content = take_bytes(rest, take_number<std::uint32_t>(rest) - sizeof(std::uint32_t));
  query::Request::Sequence sequence{.name = take_c_string(content)};
  while (!content.empty()) {
    if (sequence.documents.size() == query::max_write_batch) {
      fail(ErrorCode::InvalidLength, "a batch has at most {} writes", query::max_write_batch);
    }
    sequence.documents.push_back(take_document(content));
  }
  return sequence;
}

// Returns the sections without the checksum.
std::string_view verify_checksum(std::string_view whole, std::string_view sections) {
  const std::string_view content = take_bytes(sections, sections.size() - sizeof(std::uint32_t));
  Crc32c crc;
  crc.process_bytes(whole.data(), whole.size() - sizeof(std::uint32_t));
  if (crc.checksum() != take_number<std::uint32_t>(sections)) malformed("its checksum is wrong");
  return content;
}

void parse_op_msg(std::string_view whole, std::string_view rest, Message& message) {
  const auto flags = take_number<std::uint32_t>(rest);
  if ((flags & flags_that_must_be_known & ~(has_checksum | more_to_come)) != 0) malformed("it has an unknown flag");
  if ((flags & has_checksum) != 0) rest = verify_checksum(whole, rest);
  message.wants_reply = (flags & more_to_come) == 0;

  int bodies = 0;
  while (!rest.empty()) {
    const auto kind = take_number<SectionKind>(rest);
    if (kind == SectionKind::Body) {
      message.command = take_document(rest);
      ++bodies;
    } else if (kind == SectionKind::Sequence && message.sequences.size() < max_sequences) {
      message.sequences.push_back(take_sequence(rest));
    } else {
      malformed("it has an unknown section, or too many");
    }
  }
  if (bodies != 1) malformed("it must have one body");
  for (const auto& sequence : message.sequences) {
    if (message.command.contains(sequence.name) ||
        std::ranges::count(message.sequences, sequence.name, &query::Request::Sequence::name) > 1) {
      fail(ErrorCode::FailedToParse, "the field '{}' is given twice", sequence.name);
    }
  }
}

void parse_op_query(std::string_view rest, Message& message) {
  take_number<std::uint32_t>(rest);  // Flags.
  const std::string_view collection = take_c_string(rest);
  take_number<std::uint64_t>(rest);  // How many to skip and to return.
  message.command = take_document(rest);
  if (!collection.ends_with(".$cmd")) fail(ErrorCode::UnsupportedOpQueryCommand, "OP_QUERY is only for the handshake");
  message.legacy_database = collection.substr(0, collection.find('.'));
  // A client that has a read preference wraps its command.
  const auto [name, wrapped] = message.command.front();
  if ((name == "$query" || name == "query") && wrapped.is_document()) message.command = wrapped.as_document();
}

}  // namespace

bool has_known_opcode(std::string_view header) {
  const auto opcode = load<Opcode>(&header[header_size - sizeof(Opcode)]);
  return opcode == Opcode::Message || opcode == Opcode::Query;
}

std::size_t message_size(std::string_view header) {
  const auto size = load<std::uint32_t>(header.data());
  if (size < header_size || size > max_message_size) {
    fail(ErrorCode::ProtocolError, "a message has {} to {} bytes, not {}", header_size, max_message_size, size);
  }
  return size;
}

void parse_message(std::string_view bytes, Message& message) {
  std::string_view rest = bytes.substr(sizeof(std::uint32_t));
  message = {.id = take_number<std::int32_t>(rest)};
  take_number<std::int32_t>(rest);  // What it responds to.
  const auto opcode = take_number<Opcode>(rest);
  message.is_legacy = opcode == Opcode::Query;
  if (opcode == Opcode::Message) return parse_op_msg(bytes, rest, message);
  if (opcode == Opcode::Query) return parse_op_query(rest, message);
  fail(ErrorCode::ProtocolError, "the opcode {} is not supported", static_cast<std::int32_t>(opcode));
}

void write_reply_header(const Message& request, std::int32_t reply_id, std::size_t document_size, std::string& out) {
  out.assign(sizeof(std::uint32_t), 0);
  append_little_endian(out, reply_id);
  append_little_endian(out, request.id);
  append_little_endian(out, request.is_legacy ? Opcode::Reply : Opcode::Message);
  append_little_endian(out, std::uint32_t{0});  // Flags.
  if (request.is_legacy) {
    append_little_endian(out, std::uint64_t{0});  // No cursor.
    append_little_endian(out, std::uint32_t{0});  // From the first document,
    append_little_endian(out, std::uint32_t{1});  // of one.
  } else {
    append_little_endian(out, SectionKind::Body);
  }
  store(out.data(), static_cast<std::uint32_t>(out.size() + document_size));
}

}  // namespace sheaf::server
