#include "query/lang/text/language.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <unicode/uvernum.h>
#include <vector>

#include "query/lang/text/stop_words.h"

namespace sheaf::query::text {
namespace {

std::vector<Language> make_languages() {
  std::vector<Language> all;
  const auto add = [&](std::string_view name, std::string_view code, std::string_view stop_list,
                       std::u32string_view swapped = {}) {
    Language& language = all.emplace_back(Language{.name = name, .code = code, .swapped_letters = swapped});
    for (const absl::string_view word :
         absl::StrSplit(absl::string_view(stop_list.data(), stop_list.size()), ' ', absl::SkipEmpty())) {
      language.stop_words.emplace(word.data(), word.size());
    }
  };
  add("none", "none", "");
  add("danish", "da", stop_words::danish);
  add("dutch", "nl", stop_words::dutch);
  add("english", "en", stop_words::english);
  add("finnish", "fi", stop_words::finnish);
  add("french", "fr", stop_words::french, U"HĤ");
  add("german", "de", stop_words::german);
  add("hungarian", "hu", stop_words::hungarian, U"őõűû");
  add("italian", "it", stop_words::italian);
  add("norwegian", "nb", stop_words::norwegian);
  add("portuguese", "pt", stop_words::portuguese);
  add("romanian", "ro", stop_words::romanian);
  add("russian", "ru", stop_words::russian, U"ёѐ");
  add("spanish", "es", stop_words::spanish);
  add("swedish", "sv", stop_words::swedish);
  add("turkish", "tr", stop_words::turkish);
  return all;
}

}  // namespace

const Language* Language::find(std::string_view name) {
  static const auto& all = *new std::vector(make_languages());  // Never destroyed: a static Client may outlive it.
  const auto is_called = [&](std::string_view known) {
    return absl::EqualsIgnoreCase({name.data(), name.size()}, {known.data(), known.size()});
  };
  for (const Language& language : all) {
    if (is_called(language.name) || is_called(language.code)) return &language;
  }
  return nullptr;
}

std::string term_version() { return "ICU " U_ICU_VERSION_SHORT ", Snowball " SHEAF_STEMMER_DIGEST; }

}  // namespace sheaf::query::text
