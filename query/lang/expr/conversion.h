#pragma once

#include <cstdint>
#include <string_view>

#include "engine/bson/value.h"

namespace sheaf::query::expr {

// How binary data is written as a string. Auto is Uuid for a UUID and otherwise Base64, and only writes.
enum class BinaryFormat : std::uint8_t { Auto, Base64, Base64Url, Hex, Utf8, Uuid };

struct ConversionTarget {
  bson::Type type;
  std::uint8_t subtype = 0;  // The subtype, if the target is binary data.
  BinaryFormat format = BinaryFormat::Auto;
};

// Converts a value that is not nullish, by the rules of $convert. Throws ConversionFailure.
bson::Value convert(const bson::Value& value, ConversionTarget target);

// A value has a date if it is one, or if it is a timestamp or an ObjectId, which hold a time.
bool has_date(bson::ValueView value);
bson::Date date_of(bson::ValueView value);

// The key that a hashed index has for a value.
std::int64_t hashed_index_key(bson::ValueView value);

}  // namespace sheaf::query::expr
