#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "sheaf/type.h"

// The kinds of value that C++ has no type for. All are plain values.
namespace sheaf {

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
