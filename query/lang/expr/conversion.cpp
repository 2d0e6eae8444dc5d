#include "query/lang/expr/conversion.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>

#include "engine/base/hex.h"
#include "engine/bson/decimal_library.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "engine/bson/order.h"
#include "query/lang/datetime/date_text.h"
#include "query/lang/expr/operator.h"

namespace sheaf::query::expr {
namespace {

using bson::Decimal;
using Converted = std::optional<Value>;  // Empty if the value has no such form.

constexpr std::size_t uuid_size = 16;
constexpr std::size_t uuid_dashes[] = {8, 13, 18, 23};

// Debian's Abseil has a string_view of its own.
absl::string_view for_abseil(std::string_view text) { return {text.data(), text.size()}; }

std::string to_hex(std::string_view bytes) { return absl::BytesToHexString(for_abseil(bytes)); }

bool is_utf8(std::string_view text) {
  UErrorCode status = U_ZERO_ERROR;
  u_strFromUTF8(nullptr, 0, nullptr, text.data(), static_cast<std::int32_t>(text.size()), &status);
  return status != U_INVALID_CHAR_FOUND;
}

std::optional<std::string> encode(bson::Binary binary, BinaryFormat format) {
  const bool is_uuid = binary.subtype == bson::Binary::uuid_subtype && binary.bytes.size() == uuid_size;
  switch (format) {
    case BinaryFormat::Auto:
      return encode(binary, is_uuid ? BinaryFormat::Uuid : BinaryFormat::Base64);
    case BinaryFormat::Base64:
      return absl::Base64Escape(for_abseil(binary.bytes));
    case BinaryFormat::Base64Url:
      return absl::WebSafeBase64Escape(for_abseil(binary.bytes));
    case BinaryFormat::Hex:
      return absl::AsciiStrToUpper(to_hex(binary.bytes));
    case BinaryFormat::Utf8:
      return is_utf8(binary.bytes) ? std::optional(std::string(binary.bytes)) : std::nullopt;
    case BinaryFormat::Uuid:
      break;
  }
  if (!is_uuid) return std::nullopt;
  std::string text = to_hex(binary.bytes);
  for (const std::size_t dash : uuid_dashes) text.insert(dash, 1, '-');
  return text;
}

std::optional<std::string> decode(std::string_view text, BinaryFormat format) {
  // Abseil would skip spaces, and take a dot as padding.
  const bool is_tidy = text.find_first_of(" \t\n\v\f\r.") == std::string_view::npos;
  std::string bytes;
  switch (format) {
    case BinaryFormat::Auto:
      return std::nullopt;
    case BinaryFormat::Base64:
      if (!is_tidy || text.size() % 4 != 0 || !absl::Base64Unescape(for_abseil(text), &bytes)) return std::nullopt;
      return bytes;
    case BinaryFormat::Base64Url:
      if (!is_tidy || !absl::WebSafeBase64Unescape(for_abseil(text), &bytes)) return std::nullopt;
      return bytes;
    case BinaryFormat::Hex:
      return from_hex(text);
    case BinaryFormat::Utf8:
      return is_utf8(text) ? std::optional(std::string(text)) : std::nullopt;
    case BinaryFormat::Uuid:
      break;
  }
  if (text.size() != 2 * uuid_size + std::size(uuid_dashes)) return std::nullopt;
  std::string digits(text);
  for (std::size_t i = std::size(uuid_dashes); i-- > 0;) {
    if (digits[uuid_dashes[i]] != '-') return std::nullopt;
    digits.erase(uuid_dashes[i], 1);
  }
  return from_hex(digits);
}

Converted parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? Converted(number) : std::nullopt;
}

// `text` ends in a zero byte, as every BSON string does.
Converted parse_double(std::string_view text) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (text.empty() || absl::ascii_isspace(text[0]) || text.starts_with("0x")) return std::nullopt;
  char* end = nullptr;
  errno = 0;
  const double number = strtod_l(text.data(), &end, c_locale);
  return errno == 0 && end == text.end() ? Converted(number) : std::nullopt;
}

Converted parse_decimal(std::string_view text) {
  if (const std::optional<Decimal> exact = Decimal::parse(text); exact && text.find('\0') == std::string_view::npos) {
    return Value(*exact);
  }
  // What 34 digits cannot hold is cut off.
  if (text.empty() || text.find_first_not_of("0123456789+-.eE") != std::string_view::npos) return std::nullopt;
  if (const std::size_t exponent = text.find_first_of("eE");
      exponent != std::string_view::npos && (text.find_first_of(".eE", exponent + 1) != std::string_view::npos ||
                                             text.find_first_of("+-", exponent + 2) != std::string_view::npos))
    return std::nullopt;
  std::string writable(text);
  _IDEC_flags flags = 0;
  const Decimal cut = bson::from_library(bid128_from_string(writable.data(), BID_ROUNDING_TO_ZERO, &flags));
  const bool is_in_range = (flags & (BID_OVERFLOW_EXCEPTION | BID_UNDERFLOW_EXCEPTION)) == 0;
  return cut.is_finite() && !cut.is_zero() && is_in_range ? Converted(cut) : std::nullopt;
}

Converted to_number(const Value& value, Type type) {
  if (value.is_string()) {
    const auto parse = type == Type::Double ? parse_double : type == Type::Decimal ? parse_decimal : parse_integer;
    const Converted parsed = parse(value.as_string());
    return parsed ? to_number(*parsed, type) : std::nullopt;
  }
  if (value.is_bool()) return to_number(Value(std::int32_t{value.as_bool()}), type);
  if (value.type() == Type::Date && type != Type::Int32) return to_number(Value(value.as_date().milliseconds), type);
  if (!value.is_number()) return std::nullopt;
  if (type == Type::Decimal) return Value(bson::to_decimal(value));
  if (type == Type::Double) {
    const double number = bson::to_double(value);
    const bool is_lost =
        value.type() == Type::Decimal && value.as_decimal().is_finite() && value.is_truthy() && !std::isnormal(number);
    return is_lost ? std::nullopt : Converted(number);
  }
  const std::optional<std::int64_t> whole = bson::truncate_to_integer(value);
  if (!whole) return std::nullopt;
  if (type == Type::Int64) return Value(*whole);
  const bool fits = value.type() == Type::Double ? value.as_double() >= INT32_MIN && value.as_double() <= INT32_MAX
                                                 : std::in_range<std::int32_t>(*whole);
  return fits ? Converted(Value::narrowest(*whole)) : std::nullopt;
}

std::string double_text(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return fmt::format("{}", number);
}

Converted to_text(const Value& value, BinaryFormat format) {
  switch (value.type()) {
    case Type::String:
      return value;
    case Type::Bool:
      return Value(value.as_bool() ? "true" : "false");
    case Type::Int32:
    case Type::Int64:
      return Value(std::to_string(value.as_integer()));
    case Type::Double:
      return Value(double_text(value.as_double()));
    case Type::Decimal:
      return Value(value.as_decimal().to_string());
    case Type::Date:
      return Value(format_date(iso_date_format, value.as_date(), {}));
    case Type::ObjectId:
      return Value(to_hex(value.bytes()));
    case Type::Binary: {
      const std::optional<std::string> text = encode(value.as_binary(), format);
      return text ? Converted(string_of(*text)) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

Converted to_date(const Value& value) {
  if (has_date(value)) return Value(date_of(value));
  if (value.is_string()) return Value(parse_date(value.as_string(), std::nullopt, {}));
  const std::optional<std::int64_t> milliseconds = bson::truncate_to_integer(value);
  return milliseconds && value.type() != Type::Int32 ? Converted(bson::Date{*milliseconds}) : std::nullopt;
}

Converted to_object_id(const Value& value) {
  if (value.type() == Type::ObjectId) return value;
  const std::optional<std::string> bytes = value.is_string() ? from_hex(value.as_string()) : std::nullopt;
  return bytes && bytes->size() == sizeof(bson::ObjectId) ? Converted(Value(Type::ObjectId, *bytes)) : std::nullopt;
}

Converted to_binary(const Value& value, ConversionTarget target) {
  if (value.type() == Type::Binary) return Value(bson::Binary{target.subtype, value.as_binary().bytes});
  const bool is_uuid = target.subtype == bson::Binary::uuid_subtype;
  if (!value.is_string() || is_uuid != (target.format == BinaryFormat::Uuid)) return std::nullopt;
  const std::optional<std::string> bytes = decode(value.as_string(), target.format);
  return bytes ? Converted(bson::Binary{target.subtype, *bytes}) : std::nullopt;
}

Converted try_convert(const Value& value, ConversionTarget target) {
  switch (target.type) {
    case Type::Int32:
    case Type::Int64:
    case Type::Double:
    case Type::Decimal:
      return to_number(value, target.type);
    case Type::Bool:
      return Value(value.is_truthy());
    case Type::String:
      return to_text(value, target.format);
    case Type::Date:
      return to_date(value);
    case Type::ObjectId:
      return to_object_id(value);
    case Type::Binary:
      return to_binary(value, target);
    default:
      return std::nullopt;
  }
}

// The number that stands for a type's place in the order, in what is hashed.
std::int32_t hashed_rank(Type type) {
  using enum bson::Rank;
  constexpr std::pair<bson::Rank, std::int32_t> ranks[] = {
      {MinKey, -1},    {Null, 5},      {Number, 10},        {String, 15}, {Document, 20},  {Array, 25},
      {Binary, 30},    {ObjectId, 35}, {Bool, 40},          {Date, 45},   {Timestamp, 47}, {Regex, 50},
      {DbPointer, 55}, {Code, 60},     {CodeWithScope, 65}, {MaxKey, 127}};
  for (const auto& [rank, number] : ranks) {
    if (rank == bson::rank_of(type)) return number;
  }
  return 0;
}

std::int64_t hashed_number(ValueView number) {
  if (number.type() == Type::Decimal) {
    if (const auto whole = number.as_decimal().to_integer(Decimal::Rounding::TiesToEven)) return *whole;
  }
  if (bson::is_nan(number)) return 0;
  const bool is_just_past = number.type() == Type::Double && number.as_double() == 0x1p63;
  return bson::truncate_to_integer(number).value_or(bson::to_double(number) < 0 || is_just_past ? INT64_MIN
                                                                                                : INT64_MAX);
}

void append_hashed(std::string& out, ValueView value, std::optional<std::string_view> name) {
  append_little_endian(out, hashed_rank(value.type()));
  if (name) out.append(*name).push_back(0);
  if (value.is_number()) {
    append_little_endian(out, hashed_number(value));
  } else if (value.is_container()) {
    for (const bson::Field field : value.as_document()) append_hashed(out, field.value, field.name);
    append_little_endian(out, hashed_rank(Type::Missing));
  } else {
    out.append(value.bytes());
  }
}

}  // namespace

Value convert(const Value& value, ConversionTarget target) {
  Converted converted = try_convert(value, target);
  if (!converted) {
    fail(ErrorCode::ConversionFailure, "{} cannot be converted to {}", bson::describe(value),
         bson::type_name(target.type));
  }
  return std::move(*converted);
}

bool has_date(ValueView value) {
  return value.type() == Type::Date || value.type() == Type::Timestamp || value.type() == Type::ObjectId;
}

bson::Date date_of(ValueView value) {
  if (value.type() == Type::Date) return value.as_date();
  const std::int64_t seconds =
      value.type() == Type::Timestamp
          ? static_cast<std::uint32_t>(value.as_timestamp().bits >> 32)
          : std::int64_t{static_cast<std::int32_t>(load_big_endian<std::uint32_t>(value.bytes().data()))};
  return {seconds * 1000};
}

std::int64_t hashed_index_key(ValueView value) {
  std::string input;
  append_little_endian(input, std::int32_t{0});  // The seed.
  append_hashed(input, value, std::nullopt);
  unsigned char digest[EVP_MAX_MD_SIZE];
  if (EVP_Digest(input.data(), input.size(), digest, nullptr, EVP_md5(), nullptr) != 1) {
    fail(ErrorCode::InternalError, "OpenSSL offers no MD5");
  }
  return load<std::int64_t>(reinterpret_cast<const char*>(digest));
}

}  // namespace sheaf::query::expr
