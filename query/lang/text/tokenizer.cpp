#include "query/lang/text/tokenizer.h"

#include <libstemmer.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>
#include <algorithm>
#include <new>

namespace sheaf::query::text {
namespace {

constexpr UChar32 first_beyond_ascii = 0x80;

// Removes the first character from `text`. It is negative if the bytes are not UTF-8.
UChar32 take_character(std::string_view& text) {
  UChar32 character = 0;
  std::size_t size = 0;
  U8_NEXT(text, size, text.size(), character);  // NOLINT(bugprone-inc-dec-in-conditions)
  text.remove_prefix(size);
  return character;
}

void append_character(std::string& text, UChar32 character) {
  std::uint8_t bytes[U8_MAX_LENGTH];
  std::size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, character);
  text.append(reinterpret_cast<const char*>(bytes), size);
}

// Replaces each character by what `replace` gives, and drops it if that is negative.
template <class Replace>
void map_characters(std::string_view text, std::string& mapped, Replace replace) {
  mapped.clear();
  while (!text.empty()) {
    const UChar32 character = take_character(text);
    const UChar32 replacement = character < 0 ? character : replace(character);
    if (replacement >= first_beyond_ascii) {
      append_character(mapped, replacement);
    } else if (replacement >= 0) {
      mapped.push_back(static_cast<char>(replacement));
    }
  }
}

// MongoDB's tables are those of Unicode 8, so to it a later character has no property and no other case.
bool is_in_unicode_8(UChar32 character) {
  UVersionInfo age;
  u_charAge(character, age);
  return age[0] <= 8;
}

bool has_property(UChar32 character, UProperty property) {
  return u_hasBinaryProperty(character, property) != 0 && is_in_unicode_8(character);
}

bool is_delimiter(UChar32 character) {
  if (character < 0) return true;
  if (character < first_beyond_ascii) {
    const bool is_space = character == ' ' || (character >= '\t' && character <= '\r');
    const bool is_letter = (character | ' ') >= 'a' && (character | ' ') <= 'z';
    const bool is_digit = character >= '0' && character <= '9';
    return is_space || (character > ' ' && character <= '~' && character != '_' && !is_letter && !is_digit);
  }
  constexpr UProperty properties[] = {
      UCHAR_DASH,   UCHAR_HYPHEN,     UCHAR_PATTERN_SYNTAX, UCHAR_QUOTATION_MARK, UCHAR_TERMINAL_PUNCTUATION,
      UCHAR_S_TERM, UCHAR_WHITE_SPACE};
  return std::ranges::any_of(properties, [&](UProperty property) { return has_property(character, property); });
}

void fold_case(std::string_view text, bool is_turkish, std::string& folded) {
  map_characters(text, folded, [&](UChar32 character) {
    if (character < first_beyond_ascii && !is_turkish)
      return character >= 'A' && character <= 'Z' ? character | ' ' : character;
    const UChar32 lower = u_foldCase(character, is_turkish ? U_FOLD_CASE_EXCLUDE_SPECIAL_I : U_FOLD_CASE_DEFAULT);
    return lower == character || is_in_unicode_8(character) ? lower : character;
  });
}

// Negative for a diacritic itself, and for a byte order mark.
UChar32 without_diacritics(UChar32 character) {
  if (character < first_beyond_ascii) return character == '^' || character == '`' ? -1 : character;
  if (character == U'\uFEFF' || has_property(character, UCHAR_DIACRITIC)) return -1;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normalizer = icu::Normalizer2::getNFCInstance(status);
  icu::UnicodeString parts;
  if (normalizer->getDecomposition(character, parts) == 0) return character;
  icu::UnicodeString kept;
  for (std::int32_t at = 0; at < parts.length(); at = parts.moveIndex32(at, 1)) {
    if (!has_property(parts.char32At(at), UCHAR_DIACRITIC)) kept.append(parts.char32At(at));
  }
  if (kept.countChar32() > 1) kept = normalizer->normalize(kept, status);
  return kept.countChar32() == 1 ? kept.char32At(0) : character;
}

std::string swap_letters(std::string_view word, std::u32string_view pairs) {
  std::string swapped;
  map_characters(word, swapped, [&](UChar32 character) {
    const std::size_t at = pairs.find(static_cast<char32_t>(character));
    return at == std::u32string_view::npos ? character : static_cast<UChar32>(pairs[at ^ 1]);
  });
  return swapped;
}

}  // namespace

std::string fold(std::string_view text, bool is_turkish, Sensitivity sensitivity) {
  std::string lowered;
  if (!sensitivity.to_case) {
    fold_case(text, is_turkish, lowered);
    text = lowered;
  }
  if (sensitivity.to_diacritics) return std::string(text);
  std::string plain;
  map_characters(text, plain, without_diacritics);
  return plain;
}

void Tokenizer::start(std::string_view text, const Language& language) {
  rest_ = text;
  if (language_ == &language) return;
  stemmer_.reset();
  if (language.name != "none") {
    stemmer_.reset(sb_stemmer_new(std::string(language.name).c_str(), "UTF_8"), sb_stemmer_delete);
    if (!stemmer_) throw std::bad_alloc();
  }
  language_ = &language;
  keeps_apostrophes_ = language.code == "en";
}

std::optional<std::string_view> Tokenizer::next() {
  while (const std::optional<std::string_view> word = next_word()) {
    fold_case(*word, language_->is_turkish(), lowered_);
    if (!language_->stop_words.contains(lowered_)) return term_of(*word);
  }
  return std::nullopt;
}

std::optional<std::string_view> Tokenizer::next(bool& is_stop_word) {
  const std::optional<std::string_view> word = next_word();
  if (!word) return std::nullopt;
  fold_case(*word, language_->is_turkish(), lowered_);
  is_stop_word = language_->stop_words.contains(lowered_);
  return term_of(*word);
}

std::string_view Tokenizer::term_of(std::string_view word) {
  const std::string_view stemmed = stem(sensitivity_.to_case ? word : lowered_);
  if (sensitivity_.to_diacritics) return stemmed;
  map_characters(stemmed, term_, without_diacritics);
  return term_;
}

std::optional<std::string_view> Tokenizer::next_word() {
  std::string_view word(rest_.data(), 0);
  while (!rest_.empty()) {
    const UChar32 character = take_character(rest_);
    if (!is_delimiter(character) || (character == '\'' && keeps_apostrophes_)) {
      word = {word.data(), rest_.data()};
    } else if (word.empty()) {
      word = {rest_.data(), 0};
    } else {
      break;
    }
  }
  return word.empty() ? std::nullopt : std::optional(word);
}

std::string_view Tokenizer::stem(std::string_view word) {
  if (!stemmer_) return word;
  const std::u32string_view pairs = language_->swapped_letters;
  if (!pairs.empty()) word = lowered_ = swap_letters(word, pairs);
  const sb_symbol* bytes =
      sb_stemmer_stem(stemmer_.get(), reinterpret_cast<const sb_symbol*>(word.data()), static_cast<int>(word.size()));
  if (bytes == nullptr) throw std::bad_alloc();
  const std::string_view stemmed(reinterpret_cast<const char*>(bytes), sb_stemmer_length(stemmer_.get()));
  if (pairs.empty()) return stemmed;
  return lowered_ = swap_letters(stemmed, pairs);
}

}  // namespace sheaf::query::text
