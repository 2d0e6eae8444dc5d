#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

// The kinds of value that C++ has no type for. All are plain values.
namespace sheaf {

/// BSON's types, with BSON's own numbers. Missing stands for a field that is not there, and is never stored.
enum class Type : std::uint8_t {
  Missing = 0x00,
  Double = 0x01,
  String = 0x02,
  Document = 0x03,
  Array = 0x04,
  Binary = 0x05,
  Undefined = 0x06,
  ObjectId = 0x07,
  Bool = 0x08,
  Date = 0x09,
  Null = 0x0A,
  Regex = 0x0B,
  DbPointer = 0x0C,
  Code = 0x0D,
  Symbol = 0x0E,
  CodeWithScope = 0x0F,
  Int32 = 0x10,
  Timestamp = 0x11,
  Int64 = 0x12,
  Decimal = 0x13,
  MaxKey = 0x7F,
  MinKey = 0xFF,
};

/// The `_id` that a document gets if it is stored without one.
struct ObjectId {
  static ObjectId generate();
  /// Reads 24 hexadecimal digits. Throws FailedToParse.
  static ObjectId parse(std::string_view text);
  std::string to_string() const;

  auto operator<=>(const ObjectId&) const = default;

  std::array<std::uint8_t, 12> bytes{};
};

struct Date {
  static Date now();

  auto operator<=>(const Date&) const = default;

  std::int64_t milliseconds = 0;  ///< Since 1970, in UTC.
};

/// An IEEE 754 decimal128, for money. The store does the arithmetic, as with `$inc`.
struct Decimal {
  /// Throws FailedToParse unless 34 digits hold the number exactly.
  static Decimal parse(std::string_view text);
  std::string to_string() const;

  std::uint64_t low = 0;
  std::uint64_t high = 0x3040'0000'0000'0000;  ///< With `low`, zero.
};

struct Binary {
  bool operator==(const Binary&) const = default;

  std::string bytes{};
  std::uint8_t subtype = 0;  ///< 4 is a UUID.
};

/// In a filter it matches strings, with PCRE2's syntax.
struct Regex {
  bool operator==(const Regex&) const = default;

  std::string pattern{};
  std::string options{};  ///< Any of "imsux".
};

/// The store's own logical time. For the time of day, use Date.
struct Timestamp {
  auto operator<=>(const Timestamp&) const = default;

  std::uint32_t seconds = 0;
  std::uint32_t increment = 0;
};

}  // namespace sheaf
