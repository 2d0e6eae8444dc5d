#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

// Code points in text that may be invalid: a code point is any byte and the continuation bytes after it.
namespace sheaf::query::expr {

inline bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

inline std::size_t count_code_points(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

// The byte offset `count` code points after `offset`, or the size of the text.
inline std::size_t skip_code_points(std::string_view text, std::size_t offset, std::size_t count) {
  for (; count > 0 && offset < text.size(); --count) {
    ++offset;
    while (offset < text.size() && is_continuation(text[offset])) ++offset;
  }
  return offset;
}

}  // namespace sheaf::query::expr
