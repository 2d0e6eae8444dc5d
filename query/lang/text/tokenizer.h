#pragma once

#include <memory>
#include <optional>

#include "query/lang/text/language.h"

struct sb_stemmer;

namespace sheaf::query::text {

// Which differences between letters count. An index ignores both.
struct Sensitivity {
  bool to_case = false;
  bool to_diacritics = false;
};

// `text` without the differences that do not count. Phrases are compared in this form.
std::string fold(std::string_view text, bool is_turkish, Sensitivity sensitivity);

// Cuts text into terms: the stems of its words, apart from stop words. Used by one thread at a time.
class Tokenizer {
 public:
  explicit Tokenizer(Sensitivity sensitivity = {}) : sensitivity_(sensitivity) {}

  // The text must last until its terms have been read. Bytes that are not UTF-8 separate words.
  void start(std::string_view text, const Language& language);

  std::optional<std::string_view> next();  // A term is valid until the next call.

  // The same, but it also gives the stems of stop words, and says so.
  std::optional<std::string_view> next(bool& is_stop_word);

 private:
  std::optional<std::string_view> next_word();
  std::string_view term_of(std::string_view word);  // `lowered_` is that word.
  std::string_view stem(std::string_view word);

  Sensitivity sensitivity_;
  const Language* language_ = nullptr;
  bool keeps_apostrophes_ = false;
  std::shared_ptr<sb_stemmer> stemmer_;  // Of `language_`. Null if it has none.
  std::string_view rest_;
  std::string lowered_;
  std::string term_;
};

}  // namespace sheaf::query::text
