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
    for (const bson::ValueView element : Access::view(others).as_array()) present.insert(element.bytes());
    for (std::int64_t position = 0; const Value element : stored.as_array()) {
      if (other == others.end()) break;
      if (!present.contains(Access::view(element).bytes())) check_numbers_at(element, *other, {&path, {}, position});
      ++other;
      ++position;
    }
  } else if (is_lossy_cast(stored, read)) {
    fail_at(path, {ErrorCode::TypeMismatch, "the C++ type cannot hold the value " + stored.to_json()});
  }
}

}  // namespace

void check_numbers_survived(const Value& stored, const Value& read) { check_numbers_at(stored, read, {}); }

Document without_unset_id(const Document& document) {
  return document["_id"] == ObjectId() ? document.without("_id") : document;
}

}  // namespace sheaf::detail
