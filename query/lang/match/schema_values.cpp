// The keywords that judge a value as a whole.

#include <algorithm>
#include <bitset>
#include <string>

#include "engine/base/fail.h"
#include "engine/bson/decimal_library.h"
#include "engine/bson/number.h"
#include "engine/bson/sort_key.h"
#include "query/lang/common/regex.h"
#include "query/lang/expr/utf8.h"
#include "query/lang/match/leaf_operators.h"
#include "query/lang/match/schema_keywords.h"

namespace sheaf::query::schema {
namespace {

using bson::Builder;
using bson::Type;
using bson::ValueView;

auto plain_explanation(const Keyword& keyword, const char* reason) {
  return [keyword, reason](ValueView value, Interrupt&, Builder& out) {
    keyword.quote(out).add("reason", reason).add("consideredValue", value);
  };
}

// Makes a rule that needs no more explanation than its keyword, a reason and the value.
template <class Function>
Schema::KeywordRule plain_rule(const Keyword& keyword, const char* reason, Function accepts) {
  return {[accepts = std::move(accepts)](ValueView value, Interrupt&) { return accepts(value); },
          plain_explanation(keyword, reason)};
}

// Values have one key if they are equal but for the order of their documents' fields.
void append_unordered_key(std::string& key, ValueView value) {
  if (!value.is_container()) return bson::append_sort_key(key, value);
  std::vector<bson::Field> fields(value.as_document().begin(), value.as_document().end());
  if (value.is_document()) std::ranges::stable_sort(fields, {}, &bson::Field::name);
  key.push_back(static_cast<char>(bson::rank_of(value.type())));
  append_little_endian(key, fields.size());
  for (const bson::Field& field : fields) {
    if (value.is_document()) key.append(field.name).push_back(0);
    append_unordered_key(key, field.value);
  }
}

struct KeyedValue {
  explicit KeyedValue(ValueView value) : value(value) { append_unordered_key(key, value); }

  ValueView value;
  std::string key;
};

std::vector<KeyedValue> sorted_by_key(ValueView array) {
  std::vector<KeyedValue> elements(array.as_array().begin(), array.as_array().end());
  std::ranges::sort(elements, {}, &KeyedValue::key);
  return elements;
}

// Returns a value that occurs twice, or a missing value if there is none.
ValueView find_duplicate(const std::vector<KeyedValue>& sorted) {
  const auto first = std::ranges::adjacent_find(sorted, {}, &KeyedValue::key);
  return first == sorted.end() ? ValueView() : first->value;
}

std::vector<Type> types_named(std::string_view name, bool is_json_type) {
  if (name == "integer") fail(ErrorCode::FailedToParse, "$jsonSchema has no type 'integer'; bsonType has int and long");
  if (!is_json_type) return parse_type_alias(bson::Value(name));
  constexpr std::string_view json_types[] = {"array", "boolean", "null", "number", "object", "string"};
  if (!std::ranges::binary_search(json_types, name)) fail(ErrorCode::BadValue, "'{}' is not a JSON type", name);
  return parse_type_alias(bson::Value(name == "boolean" ? "bool" : name));
}

// Counts the characters of a string, or the members of a container.
std::int64_t size_of(ValueView value) {
  return static_cast<std::int64_t>(value.is_container() ? value.as_document().size()
                                                        : expr::count_code_points(value.as_string()));
}

bool is_multiple(bson::Decimal number, bson::Decimal divisor) {
  _IDEC_flags flags = 0;
  return bson::from_library(bid128_fmod(bson::to_library(number), bson::to_library(divisor), &flags)).is_zero();
}

}  // namespace

MaybeRule parse_type(const Keyword& keyword) {
  const bool is_json_type = keyword.name == "type";
  if (is_json_type && keyword.siblings.contains("bsonType")) {
    fail(ErrorCode::FailedToParse, "a schema cannot have both 'type' and 'bsonType'");
  }
  std::bitset<256> types;
  const auto names = keyword.argument.is_string() ? std::vector{keyword.argument.as_string()} : keyword.require_names();
  for (const std::string_view name : names) {
    for (const Type type : types_named(name, is_json_type)) types.set(static_cast<std::size_t>(type));
  }
  return {{[types](ValueView value, Interrupt&) { return types[static_cast<std::size_t>(value.type())]; },
           [keyword](ValueView value, Interrupt&, Builder& out) {
             keyword.quote(out).add("reason", "the value has another type").add("consideredValue", value);
             out.add("consideredType", bson::type_name(value.type()));
           }}};
}

MaybeRule parse_enum(const Keyword& keyword) {
  std::vector<KeyedValue> allowed = sorted_by_key(keyword.require(Type::Array));
  if (allowed.empty() || !find_duplicate(allowed).is_missing()) {
    fail(ErrorCode::FailedToParse, "in $jsonSchema, 'enum' needs at least one value, and none twice");
  }
  return plain_rule(keyword, "the value is not among those listed", [allowed = std::move(allowed)](ValueView value) {
    return std::ranges::binary_search(allowed, KeyedValue(value).key, {}, &KeyedValue::key);
  });
}

MaybeRule parse_bound(const Keyword& keyword) {
  const ValueView bound = keyword.require(Type::Double);
  const bool is_minimum = keyword.name == "minimum";
  const std::string_view flag_name = is_minimum ? "exclusiveMinimum" : "exclusiveMaximum";
  const bson::Field flag{flag_name, keyword.siblings[flag_name]};
  const auto accepts = [bound, is_minimum, is_exclusive = flag.value.is_truthy()](ValueView value, Interrupt&) {
    if (bson::is_nan(value) != bson::is_nan(bound)) return false;
    const int order = bson::compare(value, bound);
    return order == 0 ? !is_exclusive : (order > 0) == is_minimum;
  };
  const auto explain = [keyword, flag](ValueView value, Interrupt&, Builder& out) {
    out.open_document("specifiedAs").add(keyword.name, keyword.argument).add(flag).close();
    out.add("reason", "the number is out of range").add("consideredValue", value);
  };
  return {{accepts, explain}};
}

// parse_bound() reads the flag.
MaybeRule parse_exclusive(const Keyword& keyword) {
  const std::string_view bound = keyword.name == "exclusiveMinimum" ? "minimum" : "maximum";
  if (!keyword.siblings.contains(bound)) {
    fail(ErrorCode::FailedToParse, "in $jsonSchema, '{}' needs '{}' beside it", keyword.name, bound);
  }
  keyword.require(Type::Bool);
  return std::nullopt;
}

MaybeRule parse_multiple_of(const Keyword& keyword) {
  const bson::Decimal divisor = bson::to_decimal(keyword.require(Type::Double));
  if (divisor <= bson::Decimal()) fail(ErrorCode::FailedToParse, "in $jsonSchema, 'multipleOf' must be positive");
  if (!divisor.is_finite()) fail(ErrorCode::BadValue, "in $jsonSchema, 'multipleOf' must be finite");
  return plain_rule(keyword, "the division leaves a remainder",
                    [divisor](ValueView value) { return is_multiple(bson::to_decimal(value), divisor); });
}

MaybeRule parse_pattern(const Keyword& keyword) {
  const CompiledRegex pattern(keyword.require(Type::String).as_string(), "");
  return Schema::KeywordRule{
      [pattern](ValueView value, Interrupt& interrupt) { return pattern.matches(value.as_string(), interrupt); },
      plain_explanation(keyword, "the pattern does not match the string")};
}

MaybeRule parse_size_limit(const Keyword& keyword) {
  const std::int64_t limit = bson::exact_integer(keyword.argument).value_or(-1);
  if (limit < 0) {
    fail(ErrorCode::FailedToParse, "in $jsonSchema, '{}' must be a whole number, and not negative", keyword.name);
  }
  const bool is_minimum = keyword.name.starts_with("min");
  const auto accepts = [limit, is_minimum](ValueView value, Interrupt&) {
    return is_minimum ? size_of(value) >= limit : size_of(value) <= limit;
  };
  const auto explain = [keyword, is_minimum](ValueView value, Interrupt&, Builder& out) {
    keyword.quote(out).add("reason", is_minimum ? "the value is too short" : "the value is too long");
    if (!value.is_document()) out.add("consideredValue", value);
    if (value.is_container()) {
      out.add(value.is_array() ? "numberOfItems" : "numberOfProperties", bson::Value::narrowest(size_of(value)));
    }
  };
  return {{accepts, explain}};
}

MaybeRule parse_unique_items(const Keyword& keyword) {
  if (!keyword.require(Type::Bool).as_bool()) return std::nullopt;
  return {{[](ValueView array, Interrupt&) { return find_duplicate(sorted_by_key(array)).is_missing(); },
           [keyword](ValueView array, Interrupt&, Builder& out) {
             keyword.quote(out).add("reason", "an item occurs twice").add("consideredValue", array);
             out.add("duplicatedValue", find_duplicate(sorted_by_key(array)));
           }}};
}

}  // namespace sheaf::query::schema
