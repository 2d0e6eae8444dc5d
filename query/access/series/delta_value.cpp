#include "query/access/series/delta_value.h"

#include <algorithm>
#include <cmath>

#include "engine/base/fail.h"

namespace sheaf::query {
namespace {

using bson::Type;

// The bytes of an ObjectId that change, from the least significant: those of its counter and of its time, in turn.
constexpr std::size_t changing_id_bytes[] = {11, 3, 10, 2, 9, 1, 0};

Unsigned128 from_little_endian(std::string_view bytes) {
  Unsigned128 integer = 0;
  if (bytes.size() <= sizeof integer) bytes.copy(reinterpret_cast<char*>(&integer), bytes.size());
  return integer;
}

std::string to_little_endian(Unsigned128 integer) {
  std::string bytes;
  append_little_endian(bytes, integer);
  return bytes;
}

}  // namespace

DeltaValue::DeltaValue(bson::Value value) : value_(std::move(value)), integer_(encode()) {}

void DeltaValue::set_scale(double scale) {
  scale_ = scale;
  if (value_.type() == Type::Double) integer_ = encode();
}

void DeltaValue::add(Unsigned128 difference) {
  const Type type = value_.type();
  const bool adds_up_steps = type == Type::Date || type == Type::Timestamp || type == Type::ObjectId;
  step_ = (adds_up_steps ? step_ : 0) + (difference >> 1 ^ -(difference & 1));
  if (step_ == 0) return;
  integer_ += step_;
  value_ = decode();
}

Unsigned128 DeltaValue::encode() const {
  std::string bytes;
  switch (value_.type()) {
    case Type::Double:
      return scale_ == 0 ? from_little_endian(value_.bytes()) : std::llround(value_.as_double() * scale_);
    case Type::ObjectId:
      for (const std::size_t at : changing_id_bytes) bytes.push_back(value_.bytes()[at]);
      return from_little_endian(bytes);
    case Type::String:
    case Type::Code:
      bytes.assign(value_.as_string().rbegin(), value_.as_string().rend());
      return from_little_endian(bytes);
    case Type::Binary:
      return from_little_endian(value_.as_binary().bytes);
    default:
      return from_little_endian(value_.bytes());
  }
}

bson::Value DeltaValue::decode() const {
  std::string bytes = to_little_endian(integer_);
  switch (value_.type()) {
    case Type::Double:
      if (scale_ != 0) return bson::Value(static_cast<double>(static_cast<std::int64_t>(integer_)) / scale_);
      [[fallthrough]];
    case Type::Int32:
    case Type::Int64:
    case Type::Date:
    case Type::Timestamp:
    case Type::Decimal:
      return bson::Value::copy_of({value_.type(), std::string_view(bytes).substr(0, value_.bytes().size())});
    case Type::Bool:
      return bson::Value(bytes[0] != 0);
    case Type::ObjectId: {
      bson::ObjectId id = value_.as_object_id();
      for (std::size_t at = 0; at < std::size(changing_id_bytes); ++at) id[changing_id_bytes[at]] = bytes[at];
      return bson::Value(id);
    }
    case Type::String:
    case Type::Code:
      bytes.resize(bytes.find_last_not_of('\0') + 1);
      std::ranges::reverse(bytes);
      return bson::Value::copy_of({value_.type(), bson::Value(bytes).bytes()});
    case Type::Binary:
      bytes.resize(value_.as_binary().bytes.size());
      return bson::Value(bson::Binary{value_.as_binary().subtype, bytes});
    default:
      fail(ErrorCode::BadValue, "a bucket's column has a difference from a value of type {}",
           bson::type_name(value_.type()));
  }
}

}  // namespace sheaf::query
