#include <bson/bson.h>

#include "engine/bson/validate.h"

namespace sheaf::bson {

std::optional<std::string> find_invalid_text(DocumentView document) {
  const auto is_utf8 = [](std::string_view text) {
    return bson_utf8_validate(text.data(), text.size(), true) && text.find("\xC0\x80") == std::string_view::npos;
  };
  for (const auto [name, value] : document) {
    const bool is_text = value.type() == Type::String || value.type() == Type::Symbol || value.type() == Type::Code;
    const std::string_view text = is_text                       ? value.bytes().substr(sizeof(std::int32_t))
                                  : value.type() == Type::Regex ? value.bytes()
                                                                : "";
    if (!is_utf8(name) || !is_utf8(text)) return std::string(name);
    if (!value.is_container()) continue;
    if (const std::optional<std::string> inner = find_invalid_text(value.as_document()))
      return std::string(name) + '.' + *inner;
  }
  return std::nullopt;
}

}  // namespace sheaf::bson
