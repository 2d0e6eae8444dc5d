#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sheaf/type.h"

namespace sheaf::bson {

using sheaf::Type;

// The aliases of `$type`: "int", "objectId" and so on. Missing is "missing", which no alias selects.
std::string_view type_name(Type type);
std::optional<Type> type_from_name(std::string_view name);
std::optional<Type> type_from_number(std::int64_t number);  // MinKey is -1.

inline constexpr std::size_t max_document_size = 16 * 1024 * 1024;  // Of a document that is stored or returned.
inline constexpr int max_stored_depth = 180;                        // Levels of nesting in a stored document.
inline constexpr int max_depth = 200;                               // In a request, and parts in a path.

using ObjectId = std::array<char, 12>;
using Uuid = std::array<char, 16>;

struct Date {
  std::int64_t milliseconds;  // Since 1970.
};

struct Timestamp {
  std::uint64_t bits;  // Seconds since 1970 in the high half, a counter in the low.
};

struct Binary {
  static constexpr std::uint8_t uuid_subtype = 4;

  std::uint8_t subtype;
  std::string_view bytes;
};

struct Regex {
  std::string_view pattern;
  std::string_view options;
};

// Unique across processes, and increasing within one for as long as its counter does not wrap.
ObjectId generate_object_id();
Uuid generate_uuid();

}  // namespace sheaf::bson
