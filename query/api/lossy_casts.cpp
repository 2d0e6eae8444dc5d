// The checks that sheaf/json.h makes on nlohmann's conversions.

#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "query/api/access.h"
#include "sheaf/json.h"
#include "sheaf/mapping.h"

namespace sheaf::detail {
namespace {

// A from_json may change a number on purpose. So only what a cast does counts: it cuts off a fraction, wraps around, or
// drops the low bits of a long. Rounding to a float is no loss that anybody minds.
bool is_lossy_cast(const Value& stored, const Value& read) {
  if (!Access::view(stored).is_number() || !Access::view(read).is_number() || stored == read) return false;
  if (read.type() == Type::Double)
    return Access::view(stored).is_integer()
               ? static_cast<float>(stored.as_double()) == static_cast<float>(read.as_double())
               : std::isinf(read.as_double());
  if (read.type() == Type::Decimal || stored.type() == Type::Decimal) return read.type() == Type::Decimal;
  if (stored.type() == Type::Double) {
    const double number = stored.as_double();
    const bool fits_every_integer = number >= 0 && number < 128;
    return std::trunc(number) == read.as_double() || !fits_every_integer;
  }
  return (stored.as_int64() & 0xFF) == (read.as_int64() & 0xFF);
}

// Whether one of `integers` is what a cast to an integer type makes of the number.
bool has_cast_of(const Value& number, const std::unordered_set<std::int64_t>& integers) {
  constexpr double beyond_long = 0x1p63;
  if (number.type() == Type::Double)
    return std::abs(number.as_double()) < beyond_long && std::trunc(number.as_double()) != number.as_double() &&
           integers.contains(static_cast<std::int64_t>(number.as_double()));
  if (!Access::view(number).is_integer() || integers.contains(number.as_int64())) return false;
  const auto has_cast_to = [&]<class... Narrow>(Narrow... /*types*/) {
    return (integers.contains(static_cast<Narrow>(number.as_int64())) || ...);
  };
  return has_cast_to(std::int32_t{}, std::uint32_t{}, std::int16_t{}, std::uint16_t{}, std::int8_t{}, std::uint8_t{});
}

[[noreturn]] void fail_as_lossy(const Value& stored, const Path& path) {
  fail_at(path, {ErrorCode::TypeMismatch, "the C++ type cannot hold the value " + stored.to_json()});
}

void check_numbers_at(const Value& stored, const Value& read, const Path& path) {
  if (stored.type() == Type::Document && read.type() == Type::Document) {
    std::unordered_map<std::string_view, bson::ValueView> by_name;
    for (const auto [name, value] : Access::view(read).as_document()) by_name.emplace(name, value);
    for (const Field& field : stored.as_document()) {
      const auto found = by_name.find(field.name);
      if (found != by_name.end())
        check_numbers_at(field.value, Access::part(Access::fields(read), found->second), {&path, field.name});
    }
  } else if (stored.type() == Type::Array && read.type() == Type::Array) {
    const Array others = read.as_array();
    auto other = others.begin();
    // A set has put its elements into another order, and only an element that has vanished can show a cast.
    std::unordered_set<std::string_view> present;
    std::unordered_set<std::int64_t> integers;
    for (const bson::ValueView element : Access::view(others).as_array()) {
      present.insert(element.bytes());
      if (element.is_integer()) integers.insert(element.as_int64());
    }
    for (std::int64_t position = 0; const Value element : stored.as_array()) {
      const Path place{&path, {}, position++};
      if (!present.contains(Access::view(element).bytes())) {
        if (has_cast_of(element, integers)) fail_as_lossy(element, place);
        if (other != others.end()) check_numbers_at(element, *other, place);
      }
      if (other != others.end()) ++other;
    }
  } else if (is_lossy_cast(stored, read)) {
    fail_as_lossy(stored, path);
  }
}

}  // namespace

void check_numbers_survived(const Value& stored, const Value& read) { check_numbers_at(stored, read, {}); }

Document without_unset_id(const Document& document) {
  return document["_id"] == ObjectId() ? document.without("_id") : document;
}

}  // namespace sheaf::detail
