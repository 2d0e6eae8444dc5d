#include "engine/bson/type.h"

#include <bson/bson.h>

#include <bit>

#include "engine/base/random.h"

namespace sheaf::bson {
namespace {

struct NamedType {
  Type type;
  std::string_view name;
};

constexpr NamedType named_types[] = {
    {Type::Double, "double"},     {Type::String, "string"},       {Type::Document, "object"},
    {Type::Array, "array"},       {Type::Binary, "binData"},      {Type::Undefined, "undefined"},
    {Type::ObjectId, "objectId"}, {Type::Bool, "bool"},           {Type::Date, "date"},
    {Type::Null, "null"},         {Type::Regex, "regex"},         {Type::DbPointer, "dbPointer"},
    {Type::Code, "javascript"},   {Type::Symbol, "symbol"},       {Type::CodeWithScope, "javascriptWithScope"},
    {Type::Int32, "int"},         {Type::Timestamp, "timestamp"}, {Type::Int64, "long"},
    {Type::Decimal, "decimal"},   {Type::MaxKey, "maxKey"},       {Type::MinKey, "minKey"},
};

}  // namespace

std::string_view type_name(Type type) {
  for (const NamedType& row : named_types) {
    if (row.type == type) return row.name;
  }
  return "missing";
}

std::optional<Type> type_from_name(std::string_view name) {
  for (const NamedType& row : named_types) {
    if (row.name == name) return row.type;
  }
  return std::nullopt;
}

std::optional<Type> type_from_number(std::int64_t number) {
  for (const NamedType& row : named_types) {
    if (static_cast<std::int8_t>(row.type) == number) return row.type;
  }
  return std::nullopt;
}

ObjectId generate_object_id() {
  bson_oid_t id;
  bson_oid_init(&id, nullptr);
  return std::bit_cast<ObjectId>(id);
}

Uuid generate_uuid() {
  Uuid bytes = std::bit_cast<Uuid>(std::array{random_bits(), random_bits()});
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);  // Version 4.
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return bytes;
}

}  // namespace sheaf::bson
