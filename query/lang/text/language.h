#pragma once

#include <absl/container/flat_hash_set.h>
#include <string>
#include <string_view>

namespace sheaf::query::text {

// A language that text can be indexed in. Immutable, and it lives as long as the program.
struct Language {
  // By its name or its two-letter code, in any case. Null if there is no such language.
  static const Language* find(std::string_view name);

  bool is_turkish() const { return code == "tr"; }  // Its I and i are different letters.

  std::string_view name;  // Also that of its stemmer, unless it is "none".
  std::string_view code;
  absl::flat_hash_set<std::string_view> stop_words;

  // Pairs of letters that trade places around stemming. MongoDB's stemmers are older than the library's, and this makes
  // the two agree.
  std::u32string_view swapped_letters;
};

// Names the stemmers and the Unicode tables. A text index that was built with others must be built again.
std::string term_version();

}  // namespace sheaf::query::text
