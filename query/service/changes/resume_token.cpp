#include "query/service/changes/resume_token.h"

#include "engine/base/fail.h"
#include "engine/base/hex.h"
#include "engine/bson/builder.h"

namespace sheaf::query {
namespace {

constexpr char time_tag = '\x82';
constexpr std::size_t ordinal_offset = 1 + sizeof(txn::Timestamp);
constexpr std::size_t kind_offset = ordinal_offset + sizeof(std::uint32_t);
constexpr std::size_t fragment_offset = kind_offset + 1;

}  // namespace

ResumeToken ResumeToken::parse(bson::DocumentView token) {
  const bson::ValueView data = token["_data"];
  if (!data.is_string())
    fail(ErrorCode::ResumeTokenMalformed, "a resume token is the _id of an event, and has the string _data");
  const std::optional<std::string> decoded = from_hex(data.as_string());
  if (!decoded) fail(ErrorCode::FailedToParse, "the _data of a resume token is hexadecimal");
  const std::string& bytes = *decoded;
  const bool is_split = bytes.size() == fragment_offset + 2 * sizeof(std::uint16_t);
  if ((bytes.size() != fragment_offset && !is_split) || bytes[0] != time_tag ||
      static_cast<Kind>(bytes[kind_offset]) > Kind::Mark) {
    fail(ErrorCode::ChangeStreamFatalError, "the resume token does not come from Sheaf");
  }
  ResumeToken parsed{
      .position = {load_big_endian<txn::Timestamp>(&bytes[1]), load_big_endian<std::uint32_t>(&bytes[ordinal_offset])},
      .kind = static_cast<Kind>(bytes[kind_offset])};
  if (is_split) {
    const auto numbers = load_big_endian<std::uint32_t>(&bytes[fragment_offset]);
    parsed.fragment = static_cast<std::uint16_t>(numbers >> 16);
    parsed.fragments = static_cast<std::uint16_t>(numbers);
  }
  return parsed;
}

bson::Document ResumeToken::to_bson() const {
  std::string data = fmt::format("{:02X}{:016X}{:08X}{:02X}", static_cast<unsigned char>(time_tag), position.time,
                                 position.ordinal, static_cast<unsigned>(kind));
  if (fragments > 0) data += fmt::format("{:04X}{:04X}", fragment, fragments);
  return bson::Builder().add("_data", data).finish();
}

}  // namespace sheaf::query
