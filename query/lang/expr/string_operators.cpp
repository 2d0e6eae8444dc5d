#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <cstring>

#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/datetime/date_text.h"
#include "query/lang/expr/operator.h"
#include "query/lang/expr/utf8.h"

namespace sheaf::query::expr {
namespace {

constexpr std::size_t not_found = std::string_view::npos;

// Finds a substring in time that is linear in the text, where string_view::find may be quadratic.
std::size_t find_bytes(std::string_view text, std::string_view part, std::size_t offset) {
  if (offset > text.size()) return not_found;
  const void* found = memmem(text.data() + offset, text.size() - offset, part.data(), part.size());
  return found == nullptr ? not_found : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

// Writes a timestamp as in "Jan  1 00:00:01:2".
std::string timestamp_text(bson::Timestamp timestamp) {
  const LocalTime time(bson::Date{static_cast<std::int64_t>(timestamp.bits >> 32) * 1000}, {});
  return fmt::format("{:.3} {:2} {:02}:{:02}:{:02}:{}", month_name(time.month()), time.day_of_month(), time.hour(),
                     time.minute(), time.second(), timestamp.bits & UINT32_MAX);
}

// The oldest operators take more than strings, by other rules than $toString's. The result has an as_string().
Value loose_text(const Call& call, std::size_t position) {
  Value value = call[position];
  switch (value.type()) {
    case Type::String:
    case Type::Symbol:
    case Type::Code:
      return value;
    case Type::Int32:
    case Type::Int64:
      return Value(std::to_string(value.as_integer()));
    case Type::Double:
      return Value(fmt::format("{:g}", value.as_double()));
    case Type::Decimal:
      return Value(value.as_decimal().to_string());
    case Type::Date:
      return Value(format_date(iso_date_format, value.as_date(), {}));
    case Type::Timestamp:
      return Value(timestamp_text(value.as_timestamp()));
    default:
      if (!value.is_nullish()) call.refuse(ErrorCode::ExpectedString, "a string, a number or a date", value);
      return Value("");
  }
}

template <char (*convert)(unsigned char)>
std::string in_case(const Call& call, std::size_t position) {
  std::string text(loose_text(call, position).as_string());
  for (char& c : text) c = convert(c);
  return text;
}

template <char (*convert)(unsigned char)>
Value change_case(const Call& call) {
  return Value(in_case<convert>(call, 0));
}

Value compare_ignoring_case(const Call& call) {
  const std::string left = in_case<absl::ascii_toupper>(call, 0);
  const int order = left.compare(in_case<absl::ascii_toupper>(call, 1));
  return Value(std::int32_t{(order > 0) - (order < 0)});
}

Value concatenate_strings(const Call& call) {
  std::string text;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const Value part = call.nullish_or(Type::String, i, ErrorCode::ConcatOperandNotString);
    if (part.is_nullish()) return Value::null();
    check_string_size(text.size() + part.as_string().size());
    text += part.as_string();
  }
  return Value(text);
}

Value size_of(std::size_t size) { return Value(static_cast<std::int32_t>(size)); }

Value length_in_bytes(const Call& call) {
  const Value text = call[0];
  call.require(Type::String, text, ErrorCode::StrLenBytesOperandNotString);
  return size_of(text.as_string().size());
}

Value length_in_code_points(const Call& call) {
  const Value text = call[0];
  call.require(Type::String, text, ErrorCode::StrLenCPOperandNotString);
  return size_of(count_code_points(text.as_string()));
}

Value binary_size(const Call& call) {
  const Value value = call[0];
  if (value.is_nullish()) return Value::null();
  if (!value.is_string() && value.type() != Type::Binary) {
    call.refuse(ErrorCode::BinarySizeOperandWrongType, "a string or binary data", value);
  }
  return size_of((value.is_string() ? value.as_string() : value.as_binary().bytes).size());
}

std::int64_t to_offset(ValueView number) {
  const std::optional<std::int64_t> whole = bson::coerce_to_integer(number);
  if (!whole) {
    fail(ErrorCode::SubstrBytesOperandOutOfRange, "{} is out of the range of a 64-bit integer", bson::describe(number));
  }
  return *whole;
}

Value substring_by_bytes(const Call& call) {
  const Value whole = loose_text(call, 0);
  const Value start = call[1];
  const Value length = call[2];
  if (!start.is_number()) call.refuse(ErrorCode::SubstrBytesStartNotNumber, "a number as the start", start);
  if (!length.is_number()) call.refuse(ErrorCode::SubstrBytesLengthNotNumber, "a number as the length", length);
  if (to_offset(start) < 0) call.refuse(ErrorCode::SubstrBytesStartNegative, "a start of at least 0", start);

  std::string_view text = whole.as_string();
  text.remove_prefix(std::min<std::size_t>(to_offset(start), text.size()));
  const auto size = static_cast<std::size_t>(to_offset(length));  // A negative length takes the rest.
  if (!text.empty() && is_continuation(text[0])) {
    call.refuse(ErrorCode::SubstrBytesStartInsideCharacter, "a start between characters", start);
  }
  if (size < text.size() && is_continuation(text[size])) {
    call.refuse(ErrorCode::SubstrBytesEndInsideCharacter, "an end between characters", length);
  }
  return Value(text.substr(0, size));
}

Value substring_by_code_points(const Call& call) {
  const Value whole = loose_text(call, 0);
  const Value start = call[1];
  const Value length = call[2];
  if (!exact_int32(start)) {
    call.refuse(start.is_number() ? ErrorCode::SubstrCPStartNotInt32 : ErrorCode::SubstrCPStartNotNumber,
                "a 32-bit integer as the start", start);
  }
  if (!exact_int32(length)) {
    call.refuse(length.is_number() ? ErrorCode::SubstrCPLengthNotInt32 : ErrorCode::SubstrCPLengthNotNumber,
                "a 32-bit integer as the length", length);
  }
  if (*exact_int32(length) < 0) call.refuse(ErrorCode::SubstrCPLengthNegative, "a length of at least 0", length);
  if (*exact_int32(start) < 0) call.refuse(ErrorCode::SubstrCPStartNegative, "a start of at least 0", start);

  const std::string_view text = whole.as_string();
  const std::size_t begin = skip_code_points(text, 0, *exact_int32(start));
  return Value(text.substr(begin, skip_code_points(text, begin, *exact_int32(length)) - begin));
}

enum class Counting : bool { Bytes, CodePoints };

template <Counting counting>
Value index_of(const Call& call) {
  constexpr bool in_bytes = counting == Counting::Bytes;
  const Value whole = call.nullish_or(
      Type::String, 0, in_bytes ? ErrorCode::IndexOfBytesInputNotString : ErrorCode::IndexOfCPInputNotString);
  if (whole.is_nullish()) return Value::null();
  const Value part = call[1];
  call.require(Type::String, part,
               in_bytes ? ErrorCode::IndexOfBytesSubstringNotString : ErrorCode::IndexOfCPSubstringNotString);

  const std::string_view text = whole.as_string();
  const std::size_t start = call.position_or(2, 0);
  const std::size_t end = call.position_or(3, text.size());
  const auto offset_of = [&](std::size_t position) {
    return in_bytes ? position : skip_code_points(text, 0, position);
  };
  // Counted in code points, a match need only start before the end of the range.
  const std::size_t found = find_bytes(in_bytes ? text.substr(0, end) : text, part.as_string(), offset_of(start));
  if (found == not_found) return Value(-1);
  if (in_bytes) return size_of(found);
  // Counted in code points, even an empty part is not found at the end of the range, unless there is no text at all.
  if (found >= offset_of(end) && (!text.empty() || start > 0)) return Value(-1);
  return size_of(count_code_points(text.substr(0, found)));
}

Value split(const Call& call) {
  const Value whole = call[0];
  const Value separator = call[1];
  if (whole.is_nullish() || separator.is_nullish()) return Value::null();
  call.require(Type::String, whole, ErrorCode::SplitInputNotString);
  call.require(Type::String, separator, ErrorCode::SplitSeparatorNotString);
  if (separator.as_string().empty()) call.refuse(ErrorCode::SplitSeparatorEmpty, "a separator", separator);

  Builder parts(Type::Array);
  for (std::string_view rest = whole.as_string();;) {
    call.poll();
    const std::size_t end = find_bytes(rest, separator.as_string(), 0);
    parts.push(rest.substr(0, end));
    if (end == not_found) return parts.finish_value();
    rest.remove_prefix(end + separator.as_string().size());
  }
}

using CodePointSet = absl::flat_hash_set<std::string_view>;

CodePointSet code_points_of(std::string_view text) {
  CodePointSet set;
  while (!text.empty()) {
    const std::size_t size = skip_code_points(text, 0, 1);
    set.insert(text.substr(0, size));
    text.remove_prefix(size);
  }
  return set;
}

template <bool from_left, bool from_right>
std::string_view strip(std::string_view text, const CodePointSet& unwanted) {
  while (from_left && !text.empty()) {
    const std::size_t size = skip_code_points(text, 0, 1);
    if (!unwanted.contains(text.substr(0, size))) break;
    text.remove_prefix(size);
  }
  while (from_right && !text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && is_continuation(text[last])) --last;
    if (!unwanted.contains(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

template <bool from_left, bool from_right>
Value trim(const Call& call) {
  using namespace std::string_view_literals;
  static const CodePointSet spaces =
      code_points_of("\0 \t\n\v\f\r\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A"sv);
  const Value input = call.nullish_or(Type::String, 0, ErrorCode::TrimInputNotString);
  if (input.is_nullish()) return Value::null();
  if (!call.has(1)) return Value(strip<from_left, from_right>(input.as_string(), spaces));
  const Value characters = call.nullish_or(Type::String, 1, ErrorCode::TrimCharsNotString);
  if (characters.is_nullish()) return Value::null();
  return Value(strip<from_left, from_right>(input.as_string(), code_points_of(characters.as_string())));
}

template <std::size_t most>
Value replace(const Call& call) {
  const Value input = call.nullish_or(Type::String, 0, ErrorCode::ReplaceInputNotString);
  const Value find = call.nullish_or(Type::String, 1, ErrorCode::ReplaceFindNotString);
  const Value replacement = call.nullish_or(Type::String, 2, ErrorCode::ReplaceReplacementNotString);
  if (input.is_nullish() || find.is_nullish() || replacement.is_nullish()) return Value::null();

  const std::string_view text = input.as_string();
  const std::string_view part = find.as_string();
  std::string result;
  std::size_t copied = 0;
  std::size_t found = find_bytes(text, part, 0);
  for (std::size_t count = 0; count < most && found != not_found; ++count) {
    result.append(text.substr(copied, found - copied)).append(replacement.as_string());
    check_string_size(result.size());
    copied = found + part.size();
    found = find_bytes(text, part, part.empty() ? found + 1 : copied);
  }
  return string_of(result.append(text.substr(copied)));
}

constexpr Parameter trim_parameters[] = {{"input", ErrorCode::TrimMissingInput}, {"chars"}};
constexpr Parameter replace_parameters[] = {{"input", ErrorCode::ReplaceMissingInput},
                                            {"find", ErrorCode::ReplaceMissingFind},
                                            {"replacement", ErrorCode::ReplaceMissingReplacement}};
constexpr Syntax trim_syntax =
    named(trim_parameters, ErrorCode::TrimArgumentNotDocument, ErrorCode::TrimUnknownParameter);
constexpr Syntax replace_syntax =
    named(replace_parameters, ErrorCode::ReplaceArgumentNotDocument, ErrorCode::ReplaceUnknownParameter);

constexpr OperatorSpec string_table[] = {
    {"$concat", concatenate_strings, any_count, Folding::Associative},
    {"$toLower", change_case<absl::ascii_tolower>},
    {"$toUpper", change_case<absl::ascii_toupper>},
    {"$strcasecmp", compare_ignoring_case, exactly(2)},
    {"$strLenBytes", length_in_bytes},
    {"$strLenCP", length_in_code_points},
    {"$binarySize", binary_size},
    {"$substr", substring_by_bytes, exactly(3)},
    {"$substrBytes", substring_by_bytes, exactly(3)},
    {"$substrCP", substring_by_code_points, exactly(3)},
    {"$indexOfBytes", index_of<Counting::Bytes>, between(2, 4)},
    {"$indexOfCP", index_of<Counting::CodePoints>, between(2, 4)},
    {"$split", split, exactly(2)},
    {"$trim", trim<true, true>, trim_syntax},
    {"$ltrim", trim<true, false>, trim_syntax},
    {"$rtrim", trim<false, true>, trim_syntax},
    {"$replaceOne", replace<1>, replace_syntax},
    {"$replaceAll", replace<SIZE_MAX>, replace_syntax},
};

}  // namespace

std::span<const OperatorSpec> string_operators() { return string_table; }

}  // namespace sheaf::query::expr
