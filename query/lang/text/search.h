#pragma once

#include <set>

#include "engine/base/interrupt.h"
#include "query/lang/text/indexed_text.h"
#include "query/lang/text/tokenizer.h"

namespace sheaf::query::text {

// What $text asks for: any of some terms, none of some others, and certain phrases. Immutable.
class Search {
 public:
  using Terms = std::set<std::string, std::less<>>;

  // Of the words and phrases in one search.
  static constexpr std::size_t max_terms = 10'000;

  // Throws if the search has too many terms.
  Search(std::string_view written, const Language& language, Sensitivity sensitivity);

  // A document can match only if the index has one of these for it. Its score is the sum of theirs, in this order.
  const Terms& indexed_terms() const { return indexed_terms_; }
  bool is_decided_by_index() const;  // Whether every such document matches.

  bool matches(bson::DocumentView document, const IndexedText& indexed, Interrupt& interrupt) const;

 private:
  // A phrase is folded as the passage that it is compared with, and only Turkish folds in a way of its own.
  struct Phrase {
    std::string usual;
    std::string turkish;
  };

  void read(std::string_view written);
  void add_terms(std::string_view words, bool is_negated);
  void count_term();
  bool has_right_terms(bson::DocumentView document, const IndexedText& indexed) const;
  bool has_right_phrases(bson::DocumentView document, const IndexedText& indexed, Interrupt& interrupt) const;

  const Language& language_;
  Sensitivity sensitivity_;
  std::size_t term_count_ = 0;
  Terms indexed_terms_;
  Terms terms_;
  Terms negated_terms_;
  std::vector<Phrase> phrases_;
  std::vector<Phrase> negated_phrases_;
};

}  // namespace sheaf::query::text
