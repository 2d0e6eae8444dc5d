#include "tests/support/documents.h"

#include <fmt/format.h>

#include <cctype>
#include <ostream>

#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "sheaf/error.h"

namespace sheaf::test {
namespace {

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("_$.+-*()").find(c) != std::string::npos;
}

std::string expand_word(std::string_view word) {
  const std::string_view stem = word.substr(0, word.size() - 1);
  if (word.starts_with("Date(")) return fmt::format(R"({{"$date":{{"$numberLong":"{}"}}}})", stem.substr(5));
  if (word.back() == 'L') return fmt::format(R"({{"$numberLong":"{}"}})", stem);
  if (word.back() == 'D') return fmt::format(R"({{"$numberDecimal":"{}"}})", stem);
  if (word == "NaN" || word.ends_with("Infinity")) return fmt::format(R"({{"$numberDouble":"{}"}})", word);
  return std::string(word);
}

// libbson would read these operators as its legacy forms of a regex and a binary, so they pass through it disguised.
constexpr char disguise = '~';

std::string quote_name(std::string_view name) {
  const bool ambiguous = name == "$regex" || name == "$options" || name == "$type";
  return ambiguous ? fmt::format("\"{}{}\"", disguise, name) : fmt::format("\"{}\"", name);
}

void add_undisguised(bson::DocumentView fields, bson::Builder& out) {
  for (auto [name, value] : fields) {
    if (name.starts_with(disguise)) name.remove_prefix(1);
    if (value.is_container()) {
      add_undisguised(value.as_document(), out.open(name, value.type()));
      out.close();
    } else {
      out.add(name, value);
    }
  }
}

std::string to_strict_json(std::string_view text) {
  std::string json;
  while (!text.empty()) {
    std::size_t size = 1;
    if (text[0] == '\'' || text[0] == '"') {
      size = text.find(text[0], 1) + 1;
      json += fmt::format("\"{}\"", text.substr(1, size - 2));
    } else if (is_word_character(text[0])) {
      while (is_word_character(text[size])) ++size;
      json += text[size] == ':' ? quote_name(text.substr(0, size)) : expand_word(text.substr(0, size));
    } else {
      json += text[0];
    }
    text.remove_prefix(size);
  }
  return json;
}

}  // namespace

bson::Value value(std::string_view text) {
  bson::Builder wrapper;
  add_undisguised(bson::from_json(to_strict_json(fmt::format("{{v: {}}}", text))), wrapper);
  return bson::Value::copy_of(wrapper.finish_view()["v"]);
}

bson::Document document(std::string_view text) { return value(text).to_document(); }

ErrorCode error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.code();
  }
  return no_error;
}

}  // namespace sheaf::test

namespace sheaf {

std::ostream& operator<<(std::ostream& out, ErrorCode code) {
  return out << (code == test::no_error ? "no error" : code_name(code));
}

std::ostream& bson::operator<<(std::ostream& out, ValueView value) {
  return value.is_missing() ? out << "(missing)" : out << Builder().add("value", value).finish_view();
}

std::ostream& bson::operator<<(std::ostream& out, DocumentView document) { return out << to_canonical_json(document); }

}  // namespace sheaf
