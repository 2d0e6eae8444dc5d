#include "query/lang/match/schema.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/lang/common/stack.h"
#include "query/lang/match/schema_keywords.h"

namespace sheaf::query {
namespace schema {

using bson::Builder;
using bson::Type;
using bson::ValueView;

ValueView Keyword::require(Type type) const {
  const bool needs_number = type == Type::Double;
  if (needs_number ? !argument.is_number() : argument.type() != type) {
    fail(ErrorCode::TypeMismatch, "in $jsonSchema, '{}' must be of type {}, but has {}", name,
         needs_number ? "number" : bson::type_name(type), bson::describe(argument));
  }
  return argument;
}

std::vector<std::string_view> Keyword::require_names() const {
  std::vector<std::string_view> names;
  for (const ValueView element : require(Type::Array).as_array()) {
    if (!element.is_string()) fail(ErrorCode::TypeMismatch, "in $jsonSchema, '{}' takes only strings", name);
    names.push_back(element.as_string());
  }
  std::ranges::sort(names);
  if (names.empty() || std::ranges::adjacent_find(names) != names.end()) {
    fail(ErrorCode::FailedToParse, "in $jsonSchema, '{}' needs at least one name, and none twice", name);
  }
  return names;
}

Builder& Keyword::quote(Builder& out) const { return out.open_document("specifiedAs").add(name, argument).close(); }

namespace {

// Parses allOf, anyOf and oneOf.
MaybeRule parse_combination(const Keyword& keyword) {
  const bson::ArrayView listed = keyword.require(Type::Array).as_array();
  if (listed.empty()) fail(ErrorCode::BadValue, "in $jsonSchema, '{}' needs at least one schema", keyword.name);
  const auto schemas = std::make_shared<const std::vector<Schema>>(listed.begin(), listed.end());
  const auto count_accepting = [schemas](ValueView value, Interrupt& interrupt) {
    return std::ranges::count_if(*schemas, [&](const Schema& schema) { return schema.accepts(value, interrupt); });
  };
  const std::ptrdiff_t least = keyword.name == "allOf" ? std::ssize(*schemas) : 1;
  const std::ptrdiff_t most = keyword.name == "oneOf" ? 1 : std::ssize(*schemas);

  const auto accepts = [=](ValueView value, Interrupt& interrupt) {
    const std::ptrdiff_t count = count_accepting(value, interrupt);
    return count >= least && count <= most;
  };
  const auto explain = [=](ValueView value, Interrupt& interrupt, Builder& out) {
    const bool too_many = count_accepting(value, interrupt) > most;
    if (too_many) out.add("reason", "several schemas accept the value");
    out.open_array(too_many ? "matchingSchemaIndexes" : "schemasNotSatisfied");
    for (std::int32_t index = 0; index < std::ssize(*schemas); ++index) {
      const Schema& schema = (*schemas)[index];
      if (schema.accepts(value, interrupt) != too_many) continue;
      if (too_many) {
        out.push(index);
      } else {
        schema.explain("details", value, interrupt, out.open_document().add("index", index));
        out.close();
      }
    }
    out.close();
  };
  return {{accepts, explain}};
}

MaybeRule parse_not(const Keyword& keyword) {
  return {{[schema = Schema(keyword.argument)](ValueView value, Interrupt& interrupt) {
             return !schema.accepts(value, interrupt);
           },
           [](ValueView, Interrupt&, Builder& out) { out.add("reason", "the negated schema accepts the value"); }}};
}

MaybeRule parse_annotation(const Keyword& keyword) {
  keyword.require(Type::String);
  return std::nullopt;
}

MaybeRule refuse_encryption(const Keyword& keyword) {
  fail(ErrorCode::NotImplemented, "the $jsonSchema keyword '{}' is not supported", keyword.name);
}

struct KeywordRow {
  std::string_view name;
  Type subject;
  MaybeRule (*parse)(const Keyword&);
};

constexpr Type any_value = Type::Missing;
constexpr Type any_number = Type::Double;

// The keywords, in the order in which broken rules are reported.
constexpr KeywordRow keywords[] = {
    {"title", any_value, parse_annotation},
    {"description", any_value, parse_annotation},
    {"pattern", Type::String, parse_pattern},
    {"maxLength", Type::String, parse_size_limit},
    {"minLength", Type::String, parse_size_limit},
    {"multipleOf", any_number, parse_multiple_of},
    {"maximum", any_number, parse_bound},
    {"exclusiveMaximum", any_number, parse_exclusive},
    {"minimum", any_number, parse_bound},
    {"exclusiveMinimum", any_number, parse_exclusive},
    {"minItems", Type::Array, parse_size_limit},
    {"maxItems", Type::Array, parse_size_limit},
    {"uniqueItems", Type::Array, parse_unique_items},
    {"items", Type::Array, parse_items},
    {"additionalItems", Type::Array, parse_additional_items},
    {"properties", Type::Document, parse_properties},
    {"additionalProperties", Type::Document, parse_additional_properties},
    {"patternProperties", Type::Document, parse_pattern_properties},
    {"required", Type::Document, parse_required},
    {"minProperties", Type::Document, parse_size_limit},
    {"maxProperties", Type::Document, parse_size_limit},
    {"dependencies", Type::Document, parse_dependencies},
    {"allOf", any_value, parse_combination},
    {"anyOf", any_value, parse_combination},
    {"oneOf", any_value, parse_combination},
    {"not", any_value, parse_not},
    {"enum", any_value, parse_enum},
    {"type", any_value, parse_type},
    {"bsonType", any_value, parse_type},
    {"encrypt", any_value, refuse_encryption},
    {"encryptMetadata", any_value, refuse_encryption},
};

}  // namespace
}  // namespace schema

Schema::Schema(bson::ValueView specification) {
  if (!specification.is_document()) {
    fail(ErrorCode::TypeMismatch, "a schema must be a document, not {}", bson::describe(specification));
  }
  check_stack_for_parsing();
  specification_ = specification.as_document();

  bson::ValueView arguments[std::size(schema::keywords)];
  for (const auto [name, argument] : specification_) {
    const auto* row = std::ranges::find(schema::keywords, name, &schema::KeywordRow::name);
    if (row == std::end(schema::keywords)) fail(ErrorCode::FailedToParse, "$jsonSchema has no keyword '{}'", name);
    if (!std::exchange(arguments[row - schema::keywords], argument).is_missing()) {
      fail(ErrorCode::FailedToParse, "a schema has the keyword '{}' twice", name);
    }
  }
  for (const schema::KeywordRow& row : schema::keywords) {
    const bson::ValueView argument = arguments[&row - schema::keywords];
    if (argument.is_missing()) continue;
    if (auto rule = row.parse({row.name, argument, specification_})) {
      rules_.push_back({row.name, row.subject, std::move(*rule)});
    }
  }
}

bool Schema::accepts(bson::ValueView value, Interrupt& interrupt) const {
  interrupt.poll();
  return std::ranges::none_of(rules_, [&](const RuleEntry& rule) { return rule.rejects(value, interrupt); });
}

void Schema::explain(std::string_view name, bson::ValueView value, Interrupt& interrupt, bson::Builder& out) const {
  out.add("title", specification_["title"]).add("description", specification_["description"]).open_array(name);
  for (const RuleEntry& rule : rules_) {
    if (!rule.rejects(value, interrupt)) continue;
    rule.rule.explain(value, interrupt, out.open_document().add("operatorName", rule.keyword));
    out.close();
  }
  out.close();
}

}  // namespace sheaf::query
