#include "query/lang/text/search.h"

#include <algorithm>
#include <cstring>

#include "engine/base/fail.h"

namespace sheaf::query::text {

Search::Search(std::string_view written, const Language& language, Sensitivity sensitivity)
    : language_(language), sensitivity_(sensitivity) {
  read(written);
}

// A hyphen after a space negates all up to the next space. Double quotes enclose a phrase, whose words are terms too
// unless it is negated.
void Search::read(std::string_view written) {
  bool is_negated = false;
  std::optional<std::size_t> phrase_start;
  for (std::size_t at = 0; at < written.size();) {
    const std::size_t end = std::min(written.find_first_of(" -\"", at), written.size());
    if (end > at) {
      if (!phrase_start || !is_negated) add_terms(written.substr(at, end - at), is_negated);
      at = end;
      continue;
    }
    if (written[at] == '"' && phrase_start) {
      count_term();
      const std::string_view phrase = written.substr(*phrase_start, at - *phrase_start);
      (is_negated ? negated_phrases_ : phrases_)
          .push_back({fold(phrase, false, sensitivity_), fold(phrase, true, sensitivity_)});
      phrase_start.reset();
    } else if (written[at] == '"') {
      phrase_start = at + 1;
    } else if (!phrase_start) {
      is_negated = written[at] == '-' && (is_negated || at == 0 || written[at - 1] == ' ');
    }
    ++at;
  }
}

void Search::add_terms(std::string_view words, bool is_negated) {
  const auto add = [&](Sensitivity sensitivity, Terms& terms) {
    Tokenizer tokenizer(sensitivity);
    tokenizer.start(words, language_);
    while (const std::optional<std::string_view> term = tokenizer.next()) {
      if (&terms != &indexed_terms_) count_term();
      terms.emplace(*term);
    }
  };
  add(sensitivity_, is_negated ? negated_terms_ : terms_);
  if (!is_negated) add({}, indexed_terms_);
}

void Search::count_term() {
  if (++term_count_ > max_terms) fail(ErrorCode::BadValue, "$search may have {} words and phrases", max_terms);
}

bool Search::is_decided_by_index() const {
  return !sensitivity_.to_case && !sensitivity_.to_diacritics && negated_terms_.empty() && phrases_.empty() &&
         negated_phrases_.empty();
}

bool Search::matches(bson::DocumentView document, const IndexedText& indexed, Interrupt& interrupt) const {
  interrupt.poll(document.bytes().size());
  return has_right_phrases(document, indexed, interrupt) && has_right_terms(document, indexed);
}

// A word of the search's language may be a stop word in the document's. The index lacks it, but it still counts here.
bool Search::has_right_terms(bson::DocumentView document, const IndexedText& indexed) const {
  const bool is_sensitive = sensitivity_.to_case || sensitivity_.to_diacritics;
  bool has_term = false;
  bool has_negated_term = false;
  Tokenizer tokenizer(sensitivity_);
  indexed.for_each_passage(document, [&](const IndexedText::Passage& passage) {
    tokenizer.start(passage.text, passage.language);
    while (!has_negated_term && (!has_term || !negated_terms_.empty())) {
      bool is_stop_word = false;
      const std::optional<std::string_view> term = tokenizer.next(is_stop_word);
      if (!term) break;
      has_term = has_term || (terms_.contains(*term) && (is_sensitive || !is_stop_word));
      has_negated_term = negated_terms_.contains(*term);
    }
  });
  return has_term && !has_negated_term;
}

// A phrase may begin and end inside a word, but lies within one string.
bool Search::has_right_phrases(bson::DocumentView document, const IndexedText& indexed, Interrupt& interrupt) const {
  if (phrases_.empty() && negated_phrases_.empty()) return true;
  std::vector<std::pair<std::string, bool>> passages;
  indexed.for_each_passage(document, [&](const IndexedText::Passage& passage) {
    const bool is_turkish = passage.language.is_turkish();
    passages.emplace_back(fold(passage.text, is_turkish, sensitivity_), is_turkish);
  });
  const auto occurs = [&](const Phrase& phrase) {
    interrupt.poll(document.bytes().size());
    return std::ranges::any_of(passages, [&](const auto& passage) {
      const auto& [text, is_turkish] = passage;
      const std::string& sought = is_turkish ? phrase.turkish : phrase.usual;
      // Unlike find(), memmem() takes linear time on any input.
      return memmem(text.data(), text.size(), sought.data(), sought.size()) != nullptr;
    });
  };
  return std::ranges::all_of(phrases_, occurs) && std::ranges::none_of(negated_phrases_, occurs);
}

}  // namespace sheaf::query::text
