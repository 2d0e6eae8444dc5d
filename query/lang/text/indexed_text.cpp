#include "query/lang/text/indexed_text.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/match.h>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/lang/text/tokenizer.h"

namespace sheaf::query::text {
namespace {

class PassageWalk {
 public:
  PassageWalk(const IndexedText& indexed, const std::function<void(const IndexedText::Passage&)>& visit)
      : indexed_(indexed), visit_(visit), takes_all_(indexed.weights.contains(IndexedText::every_field)) {}

  void walk_document(bson::DocumentView document, const Language& outer) {
    const bson::ValueView own_language = document[indexed_.language_field];
    const Language& language = own_language.is_missing() ? outer : language_named(own_language);
    const std::size_t parent_size = path_.size();
    for (const auto [name, value] : document) {
      if ((!value.is_string() && !value.is_container()) || name.find('.') != std::string_view::npos) continue;
      if (takes_all_ && name == indexed_.language_field) continue;
      path_.append(parent_size > 0 ? "." : "").append(name);
      walk_value(value, language, false);
      path_.resize(parent_size);
    }
  }

 private:
  const Language& language_named(bson::ValueView name) const {
    const Language* language = name.is_string() ? Language::find(name.as_string()) : nullptr;
    if (language != nullptr) return *language;
    fail(name.is_string() ? ErrorCode::LanguageOverrideUnknown : ErrorCode::LanguageOverrideNotString,
         "the text index reads a language from the field '{}', and {} is none: the option language_override names "
         "another field",
         indexed_.language_field, bson::describe(name));
  }

  bool leads_to_weighted_path() const {
    const std::string parent = path_ + '.';
    const auto below = indexed_.weights.lower_bound(parent);
    return below != indexed_.weights.end() && below->first.starts_with(parent);
  }

  void walk_value(bson::ValueView value, const Language& language, bool is_element) {
    const auto weighted = indexed_.weights.find(path_);
    const bool is_named = weighted != indexed_.weights.end();
    if (value.is_string() && (is_named || takes_all_)) {
      visit_({value.as_string(), language, is_named ? weighted->second : 1.0});
    } else if (value.is_document() && (takes_all_ || leads_to_weighted_path())) {
      walk_document(value.as_document(), language);
    } else if (value.is_array() && (takes_all_ || (!is_element && (is_named || leads_to_weighted_path())))) {
      for (const bson::ValueView element : value.as_array()) walk_value(element, language, true);
    }
  }

  const IndexedText& indexed_;
  const std::function<void(const IndexedText::Passage&)>& visit_;
  const bool takes_all_;
  std::string path_;
};

// Adds up the scores of one document's terms. Applications compare and show scores, so the arithmetic is MongoDB's to
// the last bit.
class TermScorer {
 public:
  void add(const IndexedText::Passage& passage) {
    std::size_t words = 0;
    tokenizer_.start(passage.text, passage.language);
    for (; const std::optional<std::string_view> term = tokenizer_.next(); ++words) count(*term);
    for (const std::size_t at : in_passage_) {
      const Occurrences occurrences = std::exchange(occurrences_[at], {});
      const std::string& term = terms_[at].term;
      const double share = 0.5 * occurrences.count / static_cast<double>(words) + 0.5;
      const bool is_whole_passage = absl::EqualsIgnoreCase(term, {passage.text.data(), passage.text.size()});
      terms_[at].score += passage.weight * occurrences.worth * share * (is_whole_passage ? 1.1 : 1);
    }
    in_passage_.clear();
  }

  std::vector<IndexedText::ScoredTerm> take_terms() { return std::move(terms_); }

 private:
  // Of one term in one passage. Each is worth half as much as the one before.
  struct Occurrences {
    double count = 0;
    double worth = 0;
    double next_worth = 1;
  };

  void count(std::string_view term) {
    const auto [known, is_new] = positions_.try_emplace(absl::string_view(term.data(), term.size()), terms_.size());
    if (is_new) {
      terms_.push_back({std::string(term)});
      occurrences_.emplace_back();
    }
    Occurrences& occurrences = occurrences_[known->second];
    if (occurrences.count == 0) in_passage_.push_back(known->second);
    occurrences.count += 1;
    occurrences.worth += occurrences.next_worth;
    occurrences.next_worth /= 2;
  }

  Tokenizer tokenizer_;
  std::vector<IndexedText::ScoredTerm> terms_;
  std::vector<Occurrences> occurrences_;                     // For each of `terms_`.
  absl::flat_hash_map<std::string, std::size_t> positions_;  // In `terms_`.
  std::vector<std::size_t> in_passage_;
};

}  // namespace

void IndexedText::for_each_passage(bson::DocumentView document,
                                   const std::function<void(const Passage&)>& visit) const {
  PassageWalk(*this, visit).walk_document(document, *Language::find(default_language));
}

std::vector<IndexedText::ScoredTerm> IndexedText::terms_of(bson::DocumentView document) const {
  TermScorer scorer;
  for_each_passage(document, [&](const Passage& passage) { scorer.add(passage); });
  return scorer.take_terms();
}

}  // namespace sheaf::query::text
