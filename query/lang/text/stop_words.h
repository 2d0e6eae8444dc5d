#pragma once

#include <string_view>

// For each language its stop words, in lower case and with spaces between them.
namespace sheaf::query::text::stop_words {

extern const std::string_view danish, dutch, english, finnish, french, german, hungarian, italian, norwegian,
    portuguese, romanian, russian, spanish, swedish, turkish;

}  // namespace sheaf::query::text::stop_words
