#include "engine/bson/json.h"

#include <bson/bson.h>

#include <memory>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"

namespace sheaf::bson {
namespace {

std::string write_json(DocumentView document, char* (*writer)(const bson_t*, std::size_t*)) {
  const std::string_view bytes = document.bytes();
  bson_t wrapped;
  bson_init_static(&wrapped, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  const std::unique_ptr<char, decltype(&bson_free)> text(writer(&wrapped, nullptr), bson_free);
  return text ? text.get() : "";  // libbson refuses text that is not UTF-8.
}

}  // namespace

Document from_json(std::string_view text) {
  bson_error_t error;
  bson_t parsed;
  if (!bson_init_from_json(&parsed, text.data(), static_cast<ssize_t>(text.size()), &error)) {
    fail(ErrorCode::FailedToParse, "invalid JSON: {}", static_cast<const char*>(error.message));
  }
  Document copy = Document::copy_of(DocumentView(reinterpret_cast<const char*>(bson_get_data(&parsed))));
  bson_destroy(&parsed);
  return copy;
}

std::string to_canonical_json(DocumentView document) { return write_json(document, bson_as_canonical_extended_json); }
std::string to_relaxed_json(DocumentView document) { return write_json(document, bson_as_relaxed_extended_json); }

std::string describe(ValueView value) {
  constexpr std::size_t longest_value = 4096;
  constexpr std::size_t longest_text = 200;
  constexpr std::string_view opening = R"({ "" : )";
  constexpr std::string_view closing = " }";

  std::string text;
  if (!value.is_missing() && value.bytes().size() <= longest_value) {
    text = write_json(Builder().add("", value).finish_view(), bson_as_relaxed_extended_json);
  }
  if (text.empty()) return fmt::format("({})", type_name(value.type()));
  text = text.substr(opening.size(), text.size() - opening.size() - closing.size());
  if (text.size() <= longest_text) return text;
  std::size_t end = longest_text;
  while ((text[end] & 0xC0) == 0x80) --end;  // Not inside a character.
  return text.substr(0, end) + "...";
}

}  // namespace sheaf::bson
