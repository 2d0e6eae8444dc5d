#include "query/lang/common/arguments.h"

#include <algorithm>
#include <span>
#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/number.h"

namespace sheaf::query {

using bson::Type;
using bson::ValueView;

void Arguments::reset(bson::DocumentView fields, std::string_view owner) {
  owner_ = owner;
  unread_count_ = 0;
  for (const bson::Field field : fields) {
    if (unread_count_ == max_fields) fail(ErrorCode::IDLUnknownField, "{} has more than {} fields", owner, max_fields);
    unread_[unread_count_++] = field;
  }
}

ValueView Arguments::any(std::string_view name) {
  for (std::size_t at = 0; at < unread_count_; ++at) {
    if (unread_[at].name != name) continue;
    const ValueView value = unread_[at].value;
    unread_[at] = unread_[--unread_count_];
    return value;
  }
  return {};
}

ValueView Arguments::required(std::string_view name) {
  const ValueView value = any(name);
  if (value.is_missing()) fail_missing(name);
  return value;
}

ValueView Arguments::typed(std::string_view name, Type type) {
  const ValueView value = any(name);
  if (value.is_nullish()) return {};
  if (value.type() != type) fail_type(name, bson::type_name(type), value);
  return value;
}

std::optional<bson::DocumentView> Arguments::document(std::string_view name) {
  const ValueView value = typed(name, Type::Document);
  return value.is_missing() ? std::nullopt : std::optional(value.as_document());
}

std::optional<bson::ArrayView> Arguments::array(std::string_view name) {
  const ValueView value = typed(name, Type::Array);
  return value.is_missing() ? std::nullopt : std::optional(value.as_array());
}

std::optional<std::string_view> Arguments::string(std::string_view name) {
  const ValueView value = typed(name, Type::String);
  return value.is_missing() ? std::nullopt : std::optional(value.as_string());
}

std::optional<bson::Timestamp> Arguments::timestamp(std::string_view name) {
  const ValueView value = typed(name, Type::Timestamp);
  return value.is_missing() ? std::nullopt : std::optional(value.as_timestamp());
}

std::optional<bool> Arguments::boolean(std::string_view name) {
  const ValueView value = typed(name, Type::Bool);
  return value.is_missing() ? std::nullopt : std::optional(value.as_bool());
}

std::optional<bool> Arguments::truth(std::string_view name) {
  const ValueView value = any(name);
  if (value.is_nullish()) return std::nullopt;
  if (!value.is_bool() && !value.is_number()) fail_type(name, "bool", value);
  return value.is_truthy();
}

std::optional<std::int64_t> Arguments::integer(std::string_view name) {
  const ValueView value = any(name);
  if (value.is_nullish()) return std::nullopt;
  if (!value.is_number()) fail_type(name, "number", value);
  if (const auto whole = bson::coerce_to_integer(value)) return whole;
  if (bson::is_nan(value)) return 0;
  return bson::to_double(value) < 0 ? INT64_MIN : INT64_MAX;
}

std::optional<std::int64_t> Arguments::count(std::string_view name) {
  const std::optional<std::int64_t> number = integer(name);
  if (number.value_or(0) < 0) fail(ErrorCode::BadValue, "{}: '{}' cannot be negative", owner_, name);
  return number;
}

bson::Document Arguments::take_rest() {
  bson::Builder rest;
  for (std::size_t at = 0; at < unread_count_; ++at) rest.add(unread_[at]);
  ignore_rest();
  return rest.finish();
}

void Arguments::refuse_null(std::initializer_list<std::string_view> names) const {
  for (const auto& [name, value] : std::span(unread_, unread_count_)) {
    if (value.is_nullish() && std::ranges::find(names, name) != names.end()) {
      fail(ErrorCode::TypeMismatch, "{}: '{}' cannot be null", owner_, name);
    }
  }
}

void Arguments::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) any(name);
}

void Arguments::refuse(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (any(name).is_truthy()) fail(ErrorCode::NotImplemented, "{}: Sheaf does not support '{}'", owner_, name);
  }
}

void Arguments::finish(ErrorCode code) {
  if (unread_count_ > 0) fail(code, "{}: the field '{}' is unknown or repeated", owner_, unread_[0].name);
  finished_ = true;
}

void Arguments::fail_missing(std::string_view name) const {
  fail(ErrorCode::IDLFailedToParse, "{}: the field '{}' is required", owner_, name);
}

void Arguments::fail_type(std::string_view name, std::string_view expected, ValueView found) const {
  fail(ErrorCode::TypeMismatch, "{}: '{}' must be of type {}, not {}", owner_, name, expected,
       bson::type_name(found.type()));
}

}  // namespace sheaf::query
