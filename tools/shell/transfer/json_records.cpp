#include "tools/shell/transfer/json_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "tools/shell/text.h"

namespace sheaf::shell {
namespace {

// Canonical Extended JSON can take eight times the 16 MiB of the largest document.
constexpr std::size_t max_record_bytes = std::size_t{128} << 20;

bool is_space(int c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// The parser counts lines from the start of the record, and the user from the start of the file.
void blame(Record& record, std::string_view message) {
  constexpr std::string_view place = "invalid JSON: parse error at line ";
  record.fault = message;
  if (!message.starts_with(place)) return;
  int line = 1;
  std::from_chars(message.begin() + place.size(), message.end(), line);
  record.fault_line = record.first_line + line - 1;
  record.fault = fmt::format("invalid JSON{}", message.substr(message.find(':', place.size())));
}

void parse(Record& record, std::string_view text) {
  if (const std::size_t valid = utf8_prefix_size(text); valid < text.size()) {
    record.fault_line += std::ranges::count(text.substr(0, valid), '\n');
    record.fault = not_utf8_advice;
    return;
  }
  try {
    record.document = Document::from_json(text);
  } catch (const Error& error) {
    blame(record, error.what());
  }
}

}  // namespace

char JsonRecords::take() {
  const char c = file_.peek(1).front();
  file_.skip(1);
  if (c == '\n' || (c == '\r' && peek() != '\n')) ++line_;
  return c;
}

// Files that were joined have a byte order mark, or begin another array, in the middle.
void JsonRecords::skip_between_records() {
  for (;;) {
    const int c = peek();
    if (c == (in_array_ ? ']' : '[')) {
      in_array_ = !in_array_;
    } else if (file_.peek(byte_order_mark.size()).starts_with(byte_order_mark)) {
      file_.skip(byte_order_mark.size() - 1);
    } else if (!is_space(c) && c != ',') {
      return;
    }
    take();
  }
}

// A record that is cut short must not swallow those after it. So it also ends with a line that ends inside a string,
// and before a line that begins an object where JSON allows none.
std::string JsonRecords::read_object(Record& record) {
  std::string text;
  std::string open_brackets;
  bool in_string = false;
  bool escaped = false;
  bool line_is_blank = false;
  char previous = 0;  // The last character that is not white space.
  do {
    const int next = peek();
    const bool value_may_follow = previous == ':' || open_brackets.ends_with('[');
    if (next == end_of_file || (next == '{' && line_is_blank && !value_may_follow) || (next == '\n' && in_string)) {
      record.fault = in_string ? "invalid JSON: a string is not closed" : "invalid JSON: the record is not closed";
      if (in_string) record.fault_line = line_;
      break;
    }
    if (text.size() == max_record_bytes) {
      throw std::runtime_error(fmt::format("{}:{}: a record may have {} MiB of text", file_.name(), record.first_line,
                                           max_record_bytes >> 20));
    }
    const char c = take();
    text += c;
    line_is_blank = c == '\n' || (line_is_blank && is_space(c));
    if (is_space(c) && !in_string) continue;
    record.last_line = line_;
    previous = c;
    if (std::exchange(escaped, false)) continue;
    if (c == '"') in_string = !in_string;
    if (in_string) {
      escaped = c == '\\';
    } else if (c == '{' || c == '[') {
      open_brackets += c;
    } else if (c == '}' || c == ']') {
      open_brackets.pop_back();
    }
  } while (!open_brackets.empty());
  return text;
}

void JsonRecords::skip_stray_text(Record& record) {
  std::string excerpt;
  for (int c = peek(); c != end_of_file && c != '\n' && c != '\r'; c = peek()) {
    if (in_array_ && (c == ',' || c == ']')) break;
    if (excerpt.size() < 40) excerpt += static_cast<char>(c);
    take();
  }
  record.fault = fmt::format("a record must be a JSON object, and this is: {}", excerpt);
}

std::optional<Record> JsonRecords::next() {
  skip_between_records();
  Record record{.first_line = line_, .last_line = line_, .fault_line = line_};
  if (peek() == end_of_file) {
    if (!std::exchange(in_array_, false)) return std::nullopt;
    record.fault = "the file ends inside its array, so it may have been cut short";
  } else if (peek() != '{') {
    skip_stray_text(record);
  } else if (const std::string text = read_object(record); record.fault.empty()) {
    parse(record, text);
  }
  return record;
}

}  // namespace sheaf::shell
