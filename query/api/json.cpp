#include "engine/bson/json.h"

#include <charconv>
#include <chrono>
#include <cmath>
#include <ostream>

#include "engine/base/fail.h"
#include "engine/bson/validate.h"
#include "query/api/access.h"
#include "sheaf/json.h"

// nlohmann's parser reads the syntax, and libbson only the rarer wrappers of Extended JSON. Left to read a whole text,
// libbson would stop at 100 levels, and take the query operators $regex and $type for wrappers of an older format.
namespace sheaf {

using detail::Access;

namespace {

using Json = nlohmann::ordered_json;

template <class Number>
Value read_integer(const Value& text) {
  const std::string_view digits = text.as_string();
  Number number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) fail(ErrorCode::FailedToParse, "it is no integer of that width");
  return number;
}

Value read_double(const Value& text) {
  const std::string_view digits = text.as_string();
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end()) fail(ErrorCode::FailedToParse, "it is no double");
  return number;
}

Value read_by_libbson(const Document& wrapper) {
  // The wrappers inside this one have been read already, and a scope's numbers must keep their types.
  const JsonFormat format = wrapper.contains("$scope") ? JsonFormat::Canonical : JsonFormat::Relaxed;
  const bson::Document parsed = bson::from_json(fmt::format(R"({{"value": {}}})", wrapper.to_json(format)));
  const bson::ValueView value = bson::validate(parsed.bytes())["value"];
  if (value.is_missing() || value.is_document()) fail(ErrorCode::FailedToParse, "it is incomplete");
  return Access::copy_of(value);
}

// Reads a date of RFC 3339, whose offsets and microseconds libbson refuses. The seconds and the offset's colon may be
// left out.
Date parse_date(std::string_view text) {
  const auto require = [](bool holds) {
    if (!holds) fail(ErrorCode::FailedToParse, "it is no date with a time and a zone, such as 2031-03-09T08:00:00Z");
  };
  const auto skip = [&](std::string_view any_of) {
    const bool found = !text.empty() && any_of.find(text.front()) != std::string_view::npos;
    if (found) text.remove_prefix(1);
    return found;
  };
  const auto number = [&](std::size_t digits, unsigned most) {
    unsigned value = 0;
    require(text.size() >= digits &&
            std::from_chars(text.data(), text.data() + digits, value).ptr == text.data() + digits);
    require(value <= most);
    text.remove_prefix(digits);
    return static_cast<int>(value);
  };
  const auto two_digits_after = [&](std::string_view separators, unsigned most) {
    require(skip(separators));
    return number(2, most);
  };

  const std::chrono::year year(number(4, 9999));
  const int month = two_digits_after("-", 12);
  const std::chrono::year_month_day day = year / month / two_digits_after("-", 31);
  require(day.ok());
  std::int64_t minutes = std::int64_t{std::chrono::sys_days(day).time_since_epoch().count()} * 24 * 60;
  minutes += two_digits_after("Tt ", 23) * 60;
  minutes += two_digits_after(":", 59);
  int milliseconds = skip(":") ? number(2, 60) * 1000 : 0;
  if (skip(".")) {
    milliseconds += number(1, 9) * 100;
    for (int weight = 10; text.find_first_of("0123456789") == 0; weight /= 10) milliseconds += number(1, 9) * weight;
  }
  if (!skip("Zz")) {
    const int sign = text.starts_with('-') ? -1 : 1;
    minutes -= sign * two_digits_after("+-", 23) * 60;
    if (skip(":") || !text.empty()) minutes -= sign * number(2, 59);
  }
  require(text.empty());
  return {minutes * 60'000 + milliseconds};
}

Value read_date(const Value& time) {
  return time.type() == Type::String ? parse_date(time.as_string()) : Date{time.as_int64()};
}

struct Wrapper {
  std::string_view name;
  Value (*read)(const Value& content) = nullptr;  // If this is null, libbson reads the wrapper.
};

constexpr Wrapper wrappers[] = {
    {"$binary"},
    {"$code"},
    {"$date", read_date},
    {"$dbPointer"},
    {"$maxKey"},
    {"$minKey"},
    {"$numberDecimal", [](const Value& text) -> Value { return Decimal::parse(text.as_string()); }},
    {"$numberDouble", read_double},
    {"$numberInt", read_integer<std::int32_t>},
    {"$numberLong", read_integer<std::int64_t>},
    {"$oid", [](const Value& text) -> Value { return ObjectId::parse(text.as_string()); }},
    {"$regularExpression"},
    {"$scope"},
    {"$symbol"},
    {"$timestamp"},
    {"$undefined"},
    {"$uuid"},
};

// Receives the events of nlohmann's parser.
class JsonReader {
 public:
  JsonReader() { open(bson::Type::Array); }

  Value result() { return Access::as_array(Access::finish(levels_.back().builder))[0]; }

  bool null() { return add(nullptr); }
  bool boolean(bool flag) { return add(flag); }
  bool string(const std::string& text) { return add(text); }
  bool binary(const Json::binary_t& /*bytes*/) { return false; }  // JSON text has no binary values.
  bool number_integer(std::int64_t number) { return add(Access::copy_of(bson::Value::narrowest(number))); }
  bool number_unsigned(std::uint64_t number) { return number_integer(Value(number).as_int64()); }

  // An integer beyond 64 bits arrives here too, rounded.
  bool number_float(double number, const std::string& text) {
    if (text.find_first_not_of("-0123456789") == std::string::npos) {
      fail(ErrorCode::Overflow, "{:.60} does not fit in a signed 64-bit integer: write it as a $numberDecimal", text);
    }
    return add(number);
  }

  bool key(const std::string& name) {
    if (name.find('\0') != std::string::npos) fail(ErrorCode::BadValue, "a field's name cannot hold a zero byte");
    levels_.back().name = name;
    return true;
  }

  bool start_object(std::size_t /*size*/) { return open(bson::Type::Document); }
  bool start_array(std::size_t /*size*/) { return open(bson::Type::Array); }
  bool end_object() { return add(detail::read_extended(close())); }
  bool end_array() { return add(Access::as_array(close())); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view message = error.what();  // The message begins with the exception's id, in brackets.
    fail(ErrorCode::FailedToParse, "invalid JSON: {:.300}", message.substr(message.find(']') + 2));
  }

 private:
  struct Level {
    bson::Builder builder;
    std::string name;  // The name of the field that comes next.
  };

  // The limit allows for more than the document's own levels: the one around it, and those of a wrapper.
  static constexpr std::size_t max_levels = bson::max_depth + 4;

  bool open(bson::Type container) {
    if (levels_.size() == max_levels) {
      fail(ErrorCode::Overflow, "the JSON is nested more than {} levels deep", bson::max_depth);
    }
    levels_.push_back({.builder = bson::Builder(container)});
    return true;
  }

  Document close() {
    Document fields = Access::finish(levels_.back().builder);
    levels_.pop_back();
    return fields;
  }

  bool add(const Value& value) {
    levels_.back().builder.add(levels_.back().name, Access::view(value));
    return true;
  }

  std::vector<Level> levels_;
};

class JsonWriter {
 public:
  explicit JsonWriter(JsonFormat format) : canonical_(format == JsonFormat::Canonical) {}

  std::string text(bson::ValueView value) && {
    write(value);
    return std::move(out_);
  }

 private:
  void write(bson::ValueView value) {
    switch (value.type()) {
      case bson::Type::Missing:
        fail(ErrorCode::NoSuchKey, "a missing value has no JSON");
      case bson::Type::Document:
      case bson::Type::Array:
        return write_container(value);
      case bson::Type::String:
        return write_string(value.as_string());
      case bson::Type::Int32:
        return write_number("$numberInt", std::to_string(value.as_int32()), canonical_);
      case bson::Type::Int64:
        return write_number("$numberLong", std::to_string(value.as_int64()), canonical_);
      case bson::Type::Double:
        return write_double(value.as_double());
      case bson::Type::Regex:
        return write_regex(value.as_regex());
      case bson::Type::Date:
        return write_by_libbson(value, !canonical_ && value.as_date().milliseconds < year_10000_ms);
      default:
        return write_by_libbson(value, false);
    }
  }

  void write_container(bson::ValueView container) {
    out_ += container.is_array() ? '[' : '{';
    std::string_view separator;
    for (const bson::Field field : container.as_document()) {
      out_ += std::exchange(separator, ", ");
      if (container.is_document()) {
        write_string(field.name);
        out_ += ": ";
      }
      write(field.value);
    }
    out_ += container.is_array() ? ']' : '}';
  }

  void write_string(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
      out_.append(1, '"').append(text).push_back('"');
    } else {
      out_ += Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
    }
  }

  void write_number(std::string_view wrapper, std::string_view digits, bool wrapped) {
    out_ += wrapped ? fmt::format(R"({{"{}": "{}"}})", wrapper, digits) : std::string(digits);
  }

  // Writes the fewest digits that read back as the same double, and never those of an integer.
  void write_double(double number) {
    if (std::isfinite(number)) return write_number("$numberDouble", Json(number).dump(), canonical_);
    write_number("$numberDouble", std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity", true);
  }

  void write_regex(bson::Regex regex) {
    bson::Builder wrapper;
    wrapper.open_document("$regularExpression").add("pattern", regex.pattern).add("options", regex.options).close();
    write(wrapper.finish_view().as_value());
  }

  void write_by_libbson(bson::ValueView value, bool relaxed) {
    const bson::Document holder = bson::Builder().add("", value).finish();
    const std::string text = relaxed ? bson::to_relaxed_json(holder) : bson::to_canonical_json(holder);
    if (text.empty()) fail(ErrorCode::BadValue, "a value of type {} is not UTF-8", bson::type_name(value.type()));
    // The value gets the same layout as the rest, without libbson's spaces inside brackets.
    constexpr std::size_t opening_size = std::string_view(R"({ "" : )").size();
    bool quoted = false;
    for (std::size_t at = opening_size; at < text.size() - 2; ++at) {
      const char c = text[at];
      if (c == ' ' && !quoted && text[at - 1] != ':' && text[at - 1] != ',') continue;
      out_ += c;
      if (c == '\\') out_ += text[++at];
      if (c == '"') quoted = !quoted;
    }
  }

  static constexpr std::int64_t year_10000_ms = 253'402'300'800'000;

  bool canonical_;
  std::string out_;
};

}  // namespace

Value detail::read_extended(const Document& object) {
  const std::string_view name = Access::view(object).front().name;
  if (!name.starts_with('$')) return object;
  const Wrapper* wrapper = std::ranges::find(wrappers, name, &Wrapper::name);
  if (wrapper == std::end(wrappers)) return object;
  try {
    if (wrapper->read == nullptr) return read_by_libbson(object);
    if (object.size() > 1) fail(ErrorCode::FailedToParse, "it takes no other field");
    return wrapper->read(object[name]);
  } catch (const Error& error) {
    fail(ErrorCode::FailedToParse, "{:.200} is no valid {}: {}", object.to_json(), name, error.what());
  }
}

Value Value::from_json(std::string_view text) {
  // The parser would take a zero byte for the end.
  if (text.find('\0') != std::string_view::npos) {
    fail(ErrorCode::FailedToParse, "invalid JSON: it holds a zero byte, as UTF-16 does, and must be UTF-8");
  }
  JsonReader reader;
  Json::sax_parse(text.begin(), text.end(), &reader);
  Value value = reader.result();
  if (Access::view(value).is_container() && bson::is_deeper_than(Access::view(value).as_document(), bson::max_depth)) {
    fail(ErrorCode::Overflow, "the JSON is nested more than {} levels deep", bson::max_depth);
  }
  return value;
}

Document Document::from_json(std::string_view text) {
  const Value value = Value::from_json(text);
  if (value.type() != Type::Document) {
    fail(ErrorCode::FailedToParse, "the JSON is of type {}, not a document",
         bson::type_name(Access::view(value).type()));
  }
  return value.as_document();
}

std::string Value::to_json(JsonFormat format) const { return JsonWriter(format).text(Access::view(*this)); }
std::string Document::to_json(JsonFormat format) const { return Value(*this).to_json(format); }

std::ostream& operator<<(std::ostream& out, const Document& document) { return out << document.to_json(); }
std::ostream& operator<<(std::ostream& out, const TemporaryString& text) { return out << std::string_view(text); }
std::ostream& operator<<(std::ostream& out, const Array& elements) { return out << Value(elements); }

std::ostream& operator<<(std::ostream& out, const Value& value) {
  return out << (value.is_missing() ? "(missing)" : value.to_json());
}

}  // namespace sheaf
