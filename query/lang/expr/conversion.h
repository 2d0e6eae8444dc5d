#pragma once

#include <cstdint>
#include <string_view>

#include "engine/bson/value.h"

namespace sheaf::query::expr {

// How binary data is written as a string. Auto is Uuid for a UUID and otherwise Base64, and only writes.
enum class BinaryFormat : std::uint8_t { Auto, Base64, Base64Url, Hex, Utf8, Uuid };

struct ConversionTarget {
  bson::Type type;
  std::uint8_t subtype = 0;  // Of binary data.
  BinaryFormat format = BinaryFormat::Auto;
};

// The rules of $convert, for a value that is not nullish. Throws ConversionFailure.
bson::Value convert(const bson::Value& value, ConversionTarget target);

// A date, or the time in a timestamp or an ObjectId.
bool has_date(bson::ValueView value);
bson::Date date_of(bson::ValueView value);

// The key that a hashed index has for a value.
std::int64_t hashed_index_key(bson::ValueView value);

}  // namespace sheaf::query::expr
