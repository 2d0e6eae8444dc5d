#include "tools/shell/transfer/csv_cells.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <strings.h>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

namespace sheaf::shell {
namespace {

constexpr std::size_t none = std::string_view::npos;

// Apostrophes count as part of the start, so that adding one can always be undone.
bool is_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' ");
  return first != none && std::string_view("=+-@\t\r").find(text[first]) != none;
}

std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell) ? cell.substr(1) : cell;
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

template <class Number>
Value read_number(std::string_view text) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number) throw std::runtime_error("it is no such number");
  return *number;
}

// Recognises only what a program would write for a number, and only if no digit is lost. So 1E5 and +49 stay text.
Value recognise_number(std::string_view text) {
  const std::string_view magnitude = text.substr(text.starts_with('-') ? 1 : 0);
  if (is_digits(magnitude)) {
    const std::optional<std::int64_t> whole = parse_number<std::int64_t>(text);
    if (!whole || std::to_string(*whole) != text) return Value::missing();
    return std::in_range<std::int32_t>(*whole) ? Value(static_cast<std::int32_t>(*whole)) : Value(*whole);
  }
  const std::size_t exponent = magnitude.find_first_of("eE");
  const std::string_view mantissa = magnitude.substr(0, exponent);
  const std::size_t point = mantissa.find('.');
  const std::string_view whole = mantissa.substr(0, point);
  const bool is_fraction = point != none ? is_digits(mantissa.substr(point + 1))
                                         : exponent != none && magnitude.find_first_of("+-") == exponent + 1;
  if (!is_fraction || !is_digits(whole) || (whole.size() > 1 && whole.front() == '0')) return Value::missing();

  constexpr std::size_t most_digits = std::numeric_limits<double>::max_digits10;
  const std::size_t first = mantissa.find_first_not_of("0.");
  const std::string_view significant =
      first == none ? "" : mantissa.substr(first, mantissa.find_last_not_of("0.") + 1 - first);
  const std::optional<double> number = parse_number<double>(text);
  return number && significant.size() - std::ranges::count(significant, '.') <= most_digits ? Value(*number)
                                                                                            : Value::missing();
}

Value read_flag(std::string_view text) {
  const std::string word(text);
  for (const char* yes : {"true", "yes", "1"})
    if (strcasecmp(word.c_str(), yes) == 0) return true;
  for (const char* no : {"false", "no", "0"})
    if (strcasecmp(word.c_str(), no) == 0) return false;
  throw std::runtime_error("it is none of true, false, yes, no, 1 and 0");
}

// `zone` is that of a time which names none.
Value read_day_or_time(std::string_view text, std::string_view zone) try {
  constexpr std::size_t day_size = std::string_view("2031-03-09").size();
  std::string iso(text);
  if (iso.size() == day_size) iso += "T00:00Z";
  if (iso.size() > day_size && iso[day_size] == ' ') iso[day_size] = 'T';
  if (iso.find_first_of("Z+-", day_size) == none) iso += zone;
  return Value::from_json(Document{{"$date", iso}}.to_json());
} catch (const Error&) {
  throw std::runtime_error(
      "it must be like 2031-03-09 or 2031-03-09 10:00:00+01:00. The type utcDate takes a time that has no zone");
}

struct CellType {
  std::string_view name;
  Value (*read)(std::string_view text);
  bool has_decimal_mark = false;
};

constexpr CellType stated_types[] = {
    {"int", read_number<std::int32_t>},
    {"long", read_number<std::int64_t>},
    {"double", read_number<double>, true},
    {"decimal", [](std::string_view text) -> Value { return Decimal::parse(text); }, true},
    {"bool", read_flag},
    {"date", [](std::string_view text) { return read_day_or_time(text, ""); }},
    {"utcDate", [](std::string_view text) { return read_day_or_time(text, "Z"); }},
    {"objectId", [](std::string_view text) -> Value { return ObjectId::parse(text); }},
    {"json", Value::from_json},
};

// A point then divides thousands, so it must not be read as a fraction's.
std::string with_comma_as_point(std::string_view text) {
  std::string swapped(text);
  for (char& c : swapped) c = c == ',' ? '.' : c == '.' ? ',' : c;
  return swapped;
}

// As 1.200 does.
bool may_group_thousands(std::string_view text) {
  const std::string_view magnitude = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t point = magnitude.find('.');
  return point <= 3 && magnitude.size() == point + 4 && !magnitude.starts_with('0') &&
         is_digits(magnitude.substr(0, point)) && is_digits(magnitude.substr(point + 1));
}

std::string text_of(const Value& value) {
  switch (value.type()) {
    case Type::Missing:
    case Type::Null:
      return {};
    case Type::String:
      return (is_formula(value.as_string()) ? "'" : "") + std::string(value.as_string());
    case Type::ObjectId:
      return value.as_object_id().to_string();
    case Type::Decimal:
      return value.as_decimal().to_string();
    case Type::Double:
      return std::isfinite(value.as_double()) ? value.to_json()
             : std::isnan(value.as_double())  ? "NaN"
             : value.as_double() > 0          ? "Infinity"
                                              : "-Infinity";
    case Type::Date: {
      constexpr std::string_view opening = R"({"$date": ")";
      const std::string json = value.to_json();
      if (json.starts_with(opening)) return json.substr(opening.size(), json.rfind('"') - opening.size());
      const std::int64_t milliseconds = (value.as_date().milliseconds % 1000 + 1000) % 1000;
      return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z",
                         fmt::gmtime(value.as_date().milliseconds / 1000 -
                                     (milliseconds > 0 && value.as_date().milliseconds < 0 ? 1 : 0)),
                         milliseconds);
    }
    default:
      return value.to_json();
  }
}

}  // namespace

std::string_view trimmed(std::string_view cell) {
  cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(' ')));
  return cell.substr(0, cell.find_last_not_of(' ') + 1);
}

bool is_digits(std::string_view cell) { return !cell.empty() && cell.find_first_not_of("0123456789") == none; }
bool is_code(std::string_view cell) { return is_digits(cell) && recognise_number(cell).is_missing(); }

bool has_decimal_comma(std::string_view cell) {
  return cell.find(',') != none && !recognise_number(with_comma_as_point(cell)).is_missing();
}

bool has_decimal_point(std::string_view cell) {
  return cell.find('.') != none && !may_group_thousands(cell) && !recognise_number(cell).is_missing();
}

std::vector<std::string> cell_types() {
  std::vector<std::string> names{"auto", "string"};
  for (const CellType& type : stated_types) names.emplace_back(type.name);
  return names;
}

Value CellReader::read(std::string_view cell) const {
  if (cell.empty()) return Value::missing();
  const std::string_view text = trimmed(cell);
  if (type == "string") return is_digits(text) ? text : unguarded(cell);
  if (type == "auto") {
    if (decimal_mark == 0 && (has_decimal_comma(text) || may_group_thousands(text))) {
      throw std::runtime_error(fmt::format(
          "{} has two readings, by what begins a fraction: give --decimal comma, or --decimal point", text));
    }
    const Value number = decimal_mark == ',' ? recognise_number(with_comma_as_point(text)) : recognise_number(text);
    return number.is_missing() ? Value(unguarded(cell)) : number;
  }
  if (text.empty()) return Value::missing();
  const CellType& stated = *std::ranges::find(stated_types, type, &CellType::name);
  try {
    return stated.has_decimal_mark && decimal_mark == ',' ? stated.read(with_comma_as_point(text)) : stated.read(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("'{:.40}' is not of the type {}: {}", text, type, error.what()));
  }
}

// Other delimiters are quoted too, since a spreadsheet may split at the one of its language.
std::string cell_of(const Value& value, char delimiter) {
  std::string text = text_of(value);
  if (text.find_first_of("\",;\t\r\n") == none && text.find(delimiter) == none) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace sheaf::shell
