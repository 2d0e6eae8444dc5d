#include "engine/bson/collator.h"

#include <unicode/ucol.h>
#include <unicode/uloc.h>
#include <unicode/unistr.h>

#include <span>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/number.h"

namespace sheaf::bson {
namespace {

struct Choice {
  std::string_view word;
  int setting;
};

constexpr Choice case_first_choices[] = {{"upper", UCOL_UPPER_FIRST}, {"lower", UCOL_LOWER_FIRST}, {"off", UCOL_OFF}};
constexpr Choice alternate_choices[] = {{"non-ignorable", UCOL_NON_IGNORABLE}, {"shifted", UCOL_SHIFTED}};
constexpr Choice max_variable_choices[] = {{"punct", UCOL_REORDER_CODE_PUNCTUATION},
                                           {"space", UCOL_REORDER_CODE_SPACE}};
constexpr UColAttributeValue strengths[] = {UCOL_PRIMARY, UCOL_SECONDARY, UCOL_TERTIARY, UCOL_QUATERNARY,
                                            UCOL_IDENTICAL};

// MongoDB's tools copy this between servers, and MongoDB accepts no other. It does not name the ICU in use here.
constexpr std::string_view reported_version = "57.1";

// Applies the options that a specification gives, and writes out each option as it then stands.
class Configurer {
 public:
  Configurer(UCollator* icu, DocumentView given, Builder& out) : icu_(icu), given_(given), out_(out) {}

  bool flag(std::string_view name, UColAttribute attribute) {
    if (const ValueView value = option(name, Type::Bool); !value.is_missing()) {
      set(attribute, value.as_bool() ? UCOL_ON : UCOL_OFF);
    }
    out_.add(name, get(attribute) == UCOL_ON);
    return get(attribute) == UCOL_ON;
  }

  int choice(std::string_view name, UColAttribute attribute, std::span<const Choice> choices) {
    const int setting = choose(name, get(attribute), choices);
    set(attribute, static_cast<UColAttributeValue>(setting));
    return setting;
  }

  void max_variable() {
    const int setting = choose("maxVariable", ucol_getMaxVariable(icu_), max_variable_choices);
    ucol_setMaxVariable(icu_, static_cast<UColReorderCode>(setting), &status_);
  }

  int strength() {
    if (const ValueView value = given_["strength"]; !value.is_nullish()) {
      if (!value.is_number()) fail(ErrorCode::TypeMismatch, "the collation's strength must be a number");
      const std::int64_t level = truncate_to_integer(value).value_or(0);
      if (level < 1 || level > 5) fail(ErrorCode::BadValue, "the collation's strength must be from 1 to 5");
      set(UCOL_STRENGTH, strengths[level - 1]);
    }
    int level = 1;
    while (strengths[level - 1] != get(UCOL_STRENGTH)) ++level;
    out_.add("strength", level);
    return level;
  }

  ValueView option(std::string_view name, Type type) const {
    const ValueView value = given_[name];
    if (value.is_nullish()) return {};
    if (value.type() != type) fail(ErrorCode::TypeMismatch, "the collation's {} must be a {}", name, type_name(type));
    return value;
  }

 private:
  int choose(std::string_view name, int current, std::span<const Choice> choices) {
    const ValueView value = option(name, Type::String);
    for (const Choice& choice : choices) {
      if (value.is_missing() ? choice.setting != current : choice.word != value.as_string()) continue;
      out_.add(name, choice.word);
      return choice.setting;
    }
    fail(ErrorCode::BadValue, "the collation's {} has an unknown value", name);
  }

  UColAttributeValue get(UColAttribute attribute) { return ucol_getAttribute(icu_, attribute, &status_); }
  void set(UColAttribute attribute, UColAttributeValue value) { ucol_setAttribute(icu_, attribute, value, &status_); }

  UCollator* icu_;
  DocumentView given_;
  Builder& out_;
  UErrorCode status_ = U_ZERO_ERROR;
};

// ICU falls back to a similar locale in silence, so only a name that it gives back unchanged is accepted.
std::shared_ptr<UCollator> open_locale(const std::string& locale) {
  UErrorCode status = U_ZERO_ERROR;
  std::shared_ptr<UCollator> icu(ucol_open(locale.c_str(), &status), ucol_close);
  const char* found = U_SUCCESS(status) ? ucol_getLocaleByType(icu.get(), ULOC_VALID_LOCALE, &status) : nullptr;
  if (found == nullptr || locale != found || locale.empty() || locale == "root") {
    fail(ErrorCode::BadValue, "there is no collation for the locale '{}'", locale);
  }
  return icu;
}

}  // namespace

CollatorPtr Collator::parse(DocumentView specification) {
  const ValueView locale = specification["locale"];
  if (locale.is_nullish()) fail(ErrorCode::IDLFailedToParse, "a collation needs a locale");
  if (!locale.is_string()) fail(ErrorCode::TypeMismatch, "the collation's locale must be a string");
  if (locale.as_string() == "simple") return nullptr;

  std::shared_ptr<UCollator> icu = open_locale(std::string(locale.as_string()));
  Builder out;
  out.add("locale", locale);
  Configurer configure(icu.get(), specification, out);
  const bool case_level = configure.flag("caseLevel", UCOL_CASE_LEVEL);
  const int case_first = configure.choice("caseFirst", UCOL_CASE_FIRST, case_first_choices);
  const int strength = configure.strength();
  configure.flag("numericOrdering", UCOL_NUMERIC_COLLATION);
  configure.choice("alternate", UCOL_ALTERNATE_HANDLING, alternate_choices);
  configure.max_variable();
  configure.flag("normalization", UCOL_NORMALIZATION_MODE);
  const bool backwards = configure.flag("backwards", UCOL_FRENCH_COLLATION);
  const ValueView version = configure.option("version", Type::String);
  Document complete = out.add("version", reported_version).finish();

  for (const Field field : specification) {
    if (!complete.contains(field.name)) fail(ErrorCode::IDLUnknownField, "a collation has no option '{}'", field.name);
  }
  if (!version.is_missing() && version.as_string() != reported_version) {
    fail(ErrorCode::IncompatibleCollationVersion, "the only collation version is {}", reported_version);
  }
  if (backwards && strength == 1 && specification.contains("backwards")) {
    fail(ErrorCode::BadValue, "backwards orders accents, which strength 1 ignores");
  }
  if (case_first != UCOL_OFF && !case_level && strength < 3 && specification.contains("caseFirst")) {
    fail(ErrorCode::BadValue, "caseFirst needs caseLevel or a strength of at least 3");
  }
  return std::make_shared<const Collator>(std::move(icu), std::move(complete));
}

std::string Collator::sort_key_version() { return "ICU " U_ICU_VERSION_SHORT; }

bool Collator::same(const Collator* left, const Collator* right) {
  if (left == nullptr || right == nullptr) return left == right;
  return left->specification_.bytes() == right->specification_.bytes();
}

int Collator::compare(std::string_view left, std::string_view right) const {
  UErrorCode status = U_ZERO_ERROR;
  return ucol_strcollUTF8(icu_.get(), left.data(), static_cast<std::int32_t>(left.size()), right.data(),
                          static_cast<std::int32_t>(right.size()), &status);
}

std::string Collator::sort_key(std::string_view text) const {
  const auto wide = icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
  std::string key(2 * text.size() + 16, 0);
  const auto write = [&] {
    return static_cast<std::size_t>(ucol_getSortKey(icu_.get(), wide.getBuffer(), wide.length(),
                                                    reinterpret_cast<std::uint8_t*>(key.data()),
                                                    static_cast<std::int32_t>(key.size())));
  };
  const std::size_t needed = write();
  if (needed > key.size()) {
    key.resize(needed);
    write();
  }
  key.resize(needed - 1);  // Without ICU's terminator.
  return key;
}

}  // namespace sheaf::bson
