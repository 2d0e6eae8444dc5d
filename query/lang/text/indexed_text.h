#pragma once

#include <functional>
#include <map>
#include <vector>

#include "engine/bson/view.h"
#include "query/lang/text/language.h"

namespace sheaf::query::text {

// Which strings of a document a text index holds, with what weight, and in which language.
struct IndexedText {
  static constexpr std::string_view every_field = "$**";

  struct Passage {
    std::string_view text;
    const Language& language;
    double weight = 1;
  };

  struct ScoredTerm {
    std::string term;
    double score = 0;
  };

  bool operator==(const IndexedText&) const = default;

  // Both throw if the document names a language that there is not.
  void for_each_passage(bson::DocumentView document, const std::function<void(const Passage&)>& visit) const;
  std::vector<ScoredTerm> terms_of(bson::DocumentView document) const;  // Each once, in no order.

  std::map<std::string, std::int32_t, std::less<>> weights;  // By path, which may be `every_field`.
  std::string default_language = "english";
  std::string language_field = "language";  // In a document or a subdocument, it names the language of all within.
};

}  // namespace sheaf::query::text
