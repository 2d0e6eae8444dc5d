#include "query/lang/match/leaf_operators.h"

#include <algorithm>
#include <limits>

#include "engine/base/fail.h"
#include "engine/bson/builder.h"
#include "engine/bson/json.h"
#include "engine/bson/number.h"
#include "query/lang/common/regex.h"
#include "query/lang/match/matcher.h"
#include "query/lang/match/parser.h"
#include "query/lang/match/test.h"

namespace sheaf::query {
namespace {

using bson::Type;
using bson::Value;
using bson::ValueView;
using Kind = Predicate::Kind;
using Subject = Predicate::Test::Subject;

template <class Function>
Predicate make_other(const OperatorUse& use, Subject subject, Function passes) {
  Predicate leaf = make_leaf(Kind::Other, use.path);
  leaf.operand = bson::Builder().add(use.name, use.argument).finish_value();
  leaf.test = make_test(subject, [passes = std::move(passes)](ValueView value, Environment&) { return passes(value); });
  return leaf;
}

void refuse_undefined(ValueView operand) {
  if (operand.type() == Type::Undefined) fail(ErrorCode::BadValue, "a filter cannot compare with undefined");
}

std::int32_t parse_small_count(const OperatorUse& use, ValueView number) {
  const std::int64_t count = bson::exact_integer(number).value_or(-1);
  if (count < 0 || count > std::numeric_limits<std::int32_t>::max()) {
    fail(ErrorCode::BadValue, "{} needs a whole number from 0 to 2147483647, not {}", use.name, bson::describe(number));
  }
  return static_cast<std::int32_t>(count);
}

// The bits that a $bits operator asks about, as the bytes that have any. Lowest bits first.
struct MaskByte {
  std::size_t offset;
  std::uint8_t bits;
};

std::vector<MaskByte> parse_mask(const OperatorUse& use) {
  std::vector<MaskByte> mask;
  if (use.argument.is_array()) {
    for (const ValueView element : use.argument.as_array()) {
      const auto bit = static_cast<std::size_t>(parse_small_count(use, element));
      mask.push_back({bit / 8, static_cast<std::uint8_t>(1 << bit % 8)});
    }
    return mask;
  }

  std::string bytes;
  if (use.argument.type() == Type::Binary) {
    bytes = use.argument.as_binary().bytes;
  } else if (use.argument.is_number()) {
    const std::int64_t number = bson::exact_integer(use.argument).value_or(-1);
    if (number < 0) fail(ErrorCode::FailedToParse, "the mask of {} must be a whole number, and not negative", use.name);
    append_little_endian(bytes, number);
  } else {
    fail(ErrorCode::BadValue, "{} needs a number, an array of bit positions or binary data", use.name);
  }
  for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
    if (bytes[offset] != 0) mask.push_back({offset, static_cast<std::uint8_t>(bytes[offset])});
  }
  return mask;
}

// Whether any bit of the mask has the state `set` in `bytes`, which go on for ever with `padding`.
bool has_any_bit(const std::vector<MaskByte>& mask, bool set, std::string_view bytes, char padding) {
  return std::ranges::any_of(mask, [&](MaskByte part) {
    const auto byte = static_cast<std::uint8_t>(part.offset < bytes.size() ? bytes[part.offset] : padding);
    return ((set ? byte : ~byte) & part.bits) != 0;
  });
}

}  // namespace

Predicate make_leaf(Kind kind, std::string_view path) {
  Predicate leaf;
  leaf.kind = kind;
  leaf.path = path;
  return leaf;
}

Predicate make_comparison(Kind kind, std::string_view path, ValueView operand) {
  refuse_undefined(operand);
  Predicate leaf = make_leaf(kind, path);
  leaf.operand = Value::copy_of(operand);
  return leaf;
}

Predicate make_regex(std::string_view path, bson::Regex regex) {
  if (regex.pattern.find('\0') != std::string_view::npos || regex.options.find('\0') != std::string_view::npos) {
    fail(ErrorCode::BadValue, "a regular expression cannot hold a zero byte");
  }
  Predicate leaf = make_leaf(Kind::Regex, path);
  leaf.operand = Value(regex);
  leaf.test = make_test(Subject::ValueOrElement, [compiled = CompiledRegex(regex.pattern, regex.options),
                                                  written = leaf.operand](ValueView value, Environment& environment) {
    if (value.is_string() || value.type() == Type::Symbol) {
      return compiled.matches(value.as_string(), *environment.interrupt);
    }
    return value.is_identical_to(written);
  });
  return leaf;
}

Predicate normalize_in(Predicate in, const bson::Collator* collator) {
  if (!std::ranges::is_sorted(in.values, ValueLess{collator})) std::ranges::stable_sort(in.values, ValueLess{collator});
  const auto repeats = std::ranges::unique(in.values, [&](ValueView a, ValueView b) { return equal(a, b, collator); });
  in.values.erase(repeats.begin(), repeats.end());

  if (in.values.size() + in.children.size() != 1) return in;
  return in.values.empty() ? std::move(in.children.front()) : make_comparison(Kind::Equal, in.path, in.values.front());
}

Predicate parse_in(const OperatorUse& use) {
  if (!use.argument.is_array()) fail(ErrorCode::BadValue, "{} needs an array", use.name);
  Predicate in = make_leaf(Kind::In, use.path);
  const Value alternatives = Value::copy_of(use.argument);
  in.values.reserve(alternatives.as_array().size());
  for (const ValueView alternative : alternatives.as_array()) {
    refuse_undefined(alternative);
    if (is_operator_document(alternative)) fail(ErrorCode::BadValue, "{} takes values, not operators", use.name);
    if (alternative.type() == Type::Regex) {
      in.children.push_back(make_regex(use.path, alternative.as_regex()));
    } else {
      in.values.push_back(alternatives.part(alternative));
    }
  }
  return normalize_in(std::move(in), use.scope.collator.get());
}

Predicate parse_regex(const OperatorUse& use) {
  bson::Regex regex;
  if (use.argument.type() == Type::Regex) {
    regex = use.argument.as_regex();
  } else if (use.argument.is_string()) {
    regex.pattern = use.argument.as_string();
  } else {
    fail(ErrorCode::BadValue, "$regex needs a string or a regular expression");
  }

  if (const ValueView options = use.siblings["$options"]; !options.is_missing()) {
    if (!options.is_string()) fail(ErrorCode::BadValue, "$options needs a string");
    if (!regex.options.empty()) {
      fail(ErrorCode::RegexFilterOptionsGivenTwice, "options are given both in $regex and in $options");
    }
    regex.options = options.as_string();
  }
  return make_regex(use.path, regex);
}

std::vector<Type> parse_type_alias(ValueView alias) {
  std::optional<Type> type;
  if (alias.is_string()) {
    if (alias.as_string() == "number") return {Type::Double, Type::Int32, Type::Int64, Type::Decimal};
    type = bson::type_from_name(alias.as_string());
  } else if (alias.is_number()) {
    type = bson::type_from_number(bson::exact_integer(alias).value_or(0));
  } else {
    fail(ErrorCode::TypeMismatch, "a type is given by its name or number, not by {}", bson::describe(alias));
  }
  if (!type) fail(ErrorCode::BadValue, "{} is not a BSON type", bson::describe(alias));
  return {*type};
}

Predicate parse_type(const OperatorUse& use) {
  Predicate leaf = make_leaf(Kind::Type, use.path);
  const auto add_types = [&](ValueView alias) {
    for (const Type type : parse_type_alias(alias)) {
      const Value number(std::int32_t{static_cast<std::int8_t>(type)});
      const auto is_same = [&](ValueView listed) { return listed.is_identical_to(number); };
      if (std::ranges::none_of(leaf.values, is_same)) leaf.values.push_back(number);
    }
  };
  if (use.argument.is_array()) {
    for (const ValueView alias : use.argument.as_array()) add_types(alias);
  } else {
    add_types(use.argument);
  }
  if (leaf.values.empty()) fail(ErrorCode::FailedToParse, "$type needs at least one type");
  return leaf;
}

Predicate parse_mod(const OperatorUse& use) {
  if (!use.argument.is_array() || use.argument.as_array().size() != 2) {
    fail(ErrorCode::BadValue, "$mod needs an array of a divisor and a remainder");
  }
  const auto divisor = bson::truncate_to_integer(use.argument.as_array()[0]);
  const auto remainder = bson::truncate_to_integer(use.argument.as_array()[1]);
  if (!divisor || !remainder) fail(ErrorCode::BadValue, "$mod needs numbers that fit in 64 bits");
  if (*divisor == 0) fail(ErrorCode::BadValue, "$mod cannot divide by zero");

  // The least int64 divided by -1 overflows, and 1 leaves the same remainders.
  return make_other(use, Subject::ValueOrElement,
                    [divisor = *divisor == -1 ? 1 : *divisor, remainder](ValueView value) {
                      const auto dividend = bson::truncate_to_integer(value);
                      return dividend && *dividend % divisor == remainder;
                    });
}

Predicate parse_size(const OperatorUse& use) {
  const auto size = static_cast<std::size_t>(parse_small_count(use, use.argument));
  return make_other(use, Subject::Value,
                    [size](ValueView value) { return value.is_array() && value.as_array().size() == size; });
}

Predicate parse_bits(const OperatorUse& use) {
  // All bits are in one state when not any is in the other.
  const bool any = use.name.starts_with("$bitsAny");
  const bool sought_state = use.name.ends_with("Set") == any;
  return make_other(use, Subject::ValueOrElement, [mask = parse_mask(use), any, sought_state](ValueView value) {
    if (value.type() == Type::Binary) return has_any_bit(mask, sought_state, value.as_binary().bytes, 0) == any;
    const std::optional<std::int64_t> number = bson::exact_integer(value);
    return number && has_any_bit(mask, sought_state, Value(*number).bytes(), *number < 0 ? '\xFF' : '\0') == any;
  });
}

}  // namespace sheaf::query
