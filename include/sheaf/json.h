#pragma once

#include <nlohmann/json.hpp>

#include "sheaf/document.h"

// Conversions to and from nlohmann's JSON, and so to and from any type that has to_json and from_json. Values that JSON
// lacks are objects of Extended JSON, such as {"$oid": "..."}. Only this header needs nlohmann_json.
namespace sheaf {

namespace detail {

// The value that an object such as {"$oid": "..."} stands for, or else the object itself.
Value read_extended(const Document& object);

// nlohmann casts a number to a member's type, whether it fits or not. `read` is what was made of `stored`, written out
// again. Throws TypeMismatch if one of its numbers shows such a cast.
void check_numbers_survived(const Value& stored, const Value& read);

Document without_unset_id(const Document& document);

enum class Unsigned { Refuse, AsDecimal };  // What to do with an integer of 2^63 or more.

template <class Json>
Value read_json(const Json& json, Unsigned large = Unsigned::Refuse, int levels_left = 210) {
  if (levels_left == 0) throw Error(ErrorCode::Overflow, "the JSON is nested too deeply");
  if (json.is_object()) {
    std::vector<Field> fields;
    fields.reserve(json.size());
    for (const auto& item : json.items())
      fields.emplace_back(item.key(), read_json(item.value(), large, levels_left - 1));
    return read_extended(Document::from_fields(fields));
  }
  if (json.is_array()) {
    std::vector<Value> elements;
    elements.reserve(json.size());
    for (const Json& element : json) elements.push_back(read_json(element, large, levels_left - 1));
    return Array::from(elements);
  }
  if (json.is_number_unsigned() && large == Unsigned::AsDecimal && json.template get<std::uint64_t>() > INT64_MAX)
    return Decimal::parse(json.dump());
  if (json.is_number_integer()) {
    Value wide = json.is_number_unsigned() ? Value(json.template get<std::uint64_t>())
                                           : Value(json.template get<std::int64_t>());
    return std::in_range<std::int32_t>(wide.as_int64()) ? Value(json.template get<std::int32_t>()) : wide;
  }
  if (json.is_number()) return json.template get<double>();
  if (json.is_string()) return json.template get_ref<const std::string&>();
  if (json.is_boolean()) return json.template get<bool>();
  if (!json.is_binary()) return nullptr;
  const auto& binary = json.get_binary();
  return Binary{{binary.begin(), binary.end()}, static_cast<std::uint8_t>(binary.has_subtype() ? binary.subtype() : 0)};
}

template <class Json>
Json write_json(const Value& value) {
  switch (value.type()) {
    case Type::Document: {
      Json object = Json::object();
      auto& fields = object.template get_ref<typename Json::object_t&>();
      for (Field field : value.as_document()) {
        // ordered_json's own insertion searches all the earlier fields.
        if constexpr (std::same_as<Json, nlohmann::ordered_json>) {
          fields.emplace_back(std::move(field.name), write_json<Json>(field.value));
        } else {
          fields.emplace(std::move(field.name), write_json<Json>(field.value));
        }
      }
      return object;
    }
    case Type::Array: {
      Json elements = Json::array();
      for (const Value element : value.as_array()) elements.push_back(write_json<Json>(element));
      return elements;
    }
    case Type::String:
      return std::string(value.as_string());
    case Type::Int32:
    case Type::Int64:
      return value.as_int64();
    case Type::Double:
      return value.as_double();
    case Type::Bool:
      return value.as_bool();
    default:
      return Json::parse(value.to_json());
  }
}

// nlohmann's macros define a type's conversions for plain json only.
template <class Object>
using JsonFor = std::conditional_t<std::constructible_from<nlohmann::json, const Object&> &&
                                       !std::constructible_from<nlohmann::ordered_json, const Object&>,
                                   nlohmann::json, nlohmann::ordered_json>;

template <class Json>
concept AnyJson = std::same_as<Json, nlohmann::json> || std::same_as<Json, nlohmann::ordered_json>;

template <class Scalar>
concept Extended = std::same_as<Scalar, ObjectId> || std::same_as<Scalar, Date> || std::same_as<Scalar, Decimal> ||
                   std::same_as<Scalar, Binary>;

}  // namespace detail

/// The document for an ordered_json object, or for a value with to_json. If that is defined for plain json only, the
/// fields are in alphabetical order. Throws TypeMismatch if it makes no object. A struct's `_id` that is an unset
/// ObjectId is left out, so that the store makes one.
template <class Object>
Document to_document(const Object& object) {
  const Document document = detail::read_json(detail::JsonFor<Object>(object)).as_document();
  return detail::AnyJson<Object> ? document : detail::without_unset_id(document);
}

/// Plain json sorts its keys, which would silently change a sort or an index. Use ordered_json.
Document to_document(const nlohmann::json&) = delete;

/// The document as an ordered_json, or as a type with from_json. What that throws comes through. If the type also
/// has to_json, a number that its member cannot hold throws TypeMismatch.
template <class Object = nlohmann::ordered_json>
Object from_document(const Document& document) {
  static_assert(!std::same_as<Object, nlohmann::json>, "plain json sorts its keys: use nlohmann::ordered_json");
  if constexpr (std::same_as<Object, nlohmann::ordered_json>) {
    return detail::write_json<Object>(document);
  } else {
    using Json = detail::JsonFor<Object>;
    Object object = detail::write_json<Json>(document).template get<Object>();
    if constexpr (std::constructible_from<Json, const Object&>) {
      detail::check_numbers_survived(document, detail::read_json(Json(object), detail::Unsigned::AsDecimal));
    }
    return object;
  }
}

/// These let a struct have members of type ObjectId, Date, Decimal and Binary.
template <detail::AnyJson Json, detail::Extended Scalar>
void to_json(Json& json, const Scalar& scalar) {
  json = detail::write_json<Json>(scalar);
}

template <detail::AnyJson Json, detail::Extended Scalar>
void from_json(const Json& json, Scalar& scalar) {
  const Value value = detail::read_json(json);
  if constexpr (std::same_as<Scalar, ObjectId>) scalar = value.as_object_id();
  if constexpr (std::same_as<Scalar, Date>) scalar = value.as_date();
  if constexpr (std::same_as<Scalar, Decimal>) scalar = value.as_decimal();
  if constexpr (std::same_as<Scalar, Binary>) scalar = value.as_binary();
}

}  // namespace sheaf
