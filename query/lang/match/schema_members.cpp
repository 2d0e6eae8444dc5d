// The keywords about the items of an array and the properties of a document.

#include <algorithm>
#include <memory>

#include "engine/base/fail.h"
#include "query/lang/common/path.h"
#include "query/lang/common/regex.h"
#include "query/lang/match/schema_keywords.h"

namespace sheaf::query::schema {
namespace {

using bson::Builder;
using bson::Field;
using bson::Type;
using bson::ValueView;

// Makes a rule from an object that has accepts() and explain().
template <class Check>
Schema::KeywordRule rule_of(Check check) {
  const auto shared = std::make_shared<const Check>(std::move(check));
  return {[shared](ValueView value, Interrupt& interrupt) { return shared->accepts(value, interrupt); },
          [shared](ValueView value, Interrupt& interrupt, Builder& out) { shared->explain(value, interrupt, out); }};
}

// If `schema` rejects `value`, this adds an array element with the fields that `label` adds, and the details.
template <class Function>
void explain_if_rejected(const Schema& schema, ValueView value, Interrupt& interrupt, Builder& out, Function label) {
  if (schema.accepts(value, interrupt)) return;
  label(out.open_document());
  schema.explain("details", value, interrupt, out);
  out.close();
}

// As in MongoDB, a dot in the name of a property leads into a nested value.
ValueView property_of(ValueView value, std::string_view name) {
  for (PathView rest(name); value.is_container(); rest = rest.tail()) {
    value = value.as_document()[rest.head()];
    if (rest.is_last()) return value;
  }
  return {};
}

CompiledRegex compile_name_pattern(std::string_view pattern) { return {pattern, "", ErrorCode::BadValue}; }

// One schema for all the items or properties that no other keyword covers. With none, there may be no such members.
struct OtherMembers {
  template <class Function>
  void for_each_rejected(ValueView container, Interrupt& interrupt, Function go_on_after) const {
    std::int32_t position = 0;
    for (const Field member : container.as_document()) {
      const bool is_rejected =
          !is_covered(position, member.name, interrupt) && !(schema && schema->accepts(member.value, interrupt));
      if (is_rejected && !go_on_after(position, member)) return;
      ++position;
    }
  }

  bool accepts(ValueView container, Interrupt& interrupt) const {
    bool accepted = true;
    for_each_rejected(container, interrupt, [&](std::int32_t, Field) { return accepted = false; });
    return accepted;
  }

  void explain(ValueView container, Interrupt& interrupt, Builder& out) const {
    if (schema) return explain_first(container, interrupt, out);
    keyword.quote(out);
    if (container.is_array()) out.add("reason", "the array has more items than are listed");
    out.open_array(keyword.name);
    for_each_rejected(container, interrupt, [&](std::int32_t, Field member) {
      container.is_array() ? out.push(member.value) : out.push(member.name);
      return true;
    });
    out.close();
  }

  void explain_first(ValueView container, Interrupt& interrupt, Builder& out) const {
    for_each_rejected(container, interrupt, [&](std::int32_t position, Field member) {
      out.add("reason", "the schema rejects this member, and perhaps later ones");
      container.is_array() ? out.add("itemIndex", position) : out.add("failingProperty", member.name);
      schema->explain("details", member.value, interrupt, out);
      return false;
    });
  }

  Keyword keyword;
  std::optional<Schema> schema;
  std::function<bool(std::int32_t position, std::string_view name, Interrupt&)> is_covered;
};

// The argument is a schema, true for any value, or false for none.
MaybeRule other_members(const Keyword& keyword, decltype(OtherMembers::is_covered) is_covered) {
  if (!keyword.argument.is_bool()) {
    return rule_of(OtherMembers{keyword, Schema(keyword.argument), std::move(is_covered)});
  }
  if (keyword.argument.as_bool()) return std::nullopt;
  return rule_of(OtherMembers{keyword, std::nullopt, std::move(is_covered)});
}

// A schema for each of the first items.
struct ListedItems {
  bool accepts(ValueView array, Interrupt& interrupt) const {
    auto schema = schemas.begin();
    for (const ValueView item : array.as_array()) {
      if (schema == schemas.end()) break;
      if (!(schema++)->accepts(item, interrupt)) return false;
    }
    return true;
  }

  void explain(ValueView array, Interrupt& interrupt, Builder& out) const {
    out.open_array("details");
    std::int64_t index = 0;
    for (const ValueView item : array.as_array()) {
      if (index == std::ssize(schemas)) break;
      explain_if_rejected(schemas[index], item, interrupt, out, [&](Builder& entry) { entry.add("itemIndex", index); });
      ++index;
    }
    out.close();
  }

  std::vector<Schema> schemas;
};

struct Properties {
  struct Property {
    std::string_view name;
    Schema schema;
  };

  bool accepts(ValueView document, Interrupt& interrupt) const {
    return std::ranges::all_of(properties, [&](const Property& property) {
      interrupt.poll();
      const ValueView value = property_of(document, property.name);
      return value.is_missing() || property.schema.accepts(value, interrupt);
    });
  }

  void explain(ValueView document, Interrupt& interrupt, Builder& out) const {
    out.open_array("propertiesNotSatisfied");
    for (const Property& property : properties) {
      const ValueView value = property_of(document, property.name);
      if (value.is_missing()) continue;
      explain_if_rejected(property.schema, value, interrupt, out,
                          [&](Builder& entry) { entry.add("propertyName", property.name); });
    }
    out.close();
  }

  std::vector<Property> properties;
};

struct PatternProperties {
  struct Pattern {
    Field first_rejected(ValueView document, Interrupt& interrupt) const {
      for (const Field field : document.as_document()) {
        interrupt.poll();
        if (regex.matches(field.name, interrupt) && !schema.accepts(field.value, interrupt)) return field;
      }
      return {};
    }

    std::string_view text;
    CompiledRegex regex;
    Schema schema;
  };

  bool accepts(ValueView document, Interrupt& interrupt) const {
    return std::ranges::all_of(patterns, [&](const Pattern& pattern) {
      return pattern.first_rejected(document, interrupt).value.is_missing();
    });
  }

  void explain(ValueView document, Interrupt& interrupt, Builder& out) const {
    out.open_array("details");
    for (const Pattern& pattern : patterns) {
      const Field field = pattern.first_rejected(document, interrupt);
      if (field.value.is_missing()) continue;
      explain_if_rejected(pattern.schema, field.value, interrupt, out, [&](Builder& entry) {
        entry.add("propertyName", field.name).add("regexMatched", pattern.text);
      });
    }
    out.close();
  }

  std::vector<Pattern> patterns;
};

struct Required {
  bool accepts(ValueView document, Interrupt& interrupt) const {
    return std::ranges::none_of(names, [&](std::string_view name) {
      interrupt.poll();
      return property_of(document, name).is_missing();
    });
  }

  void explain(ValueView document, Interrupt&, Builder& out) const { list_missing(document, keyword.quote(out)); }

  void list_missing(ValueView document, Builder& out) const {
    out.open_array("missingProperties");
    for (const std::string_view name : names) {
      if (property_of(document, name).is_missing()) out.push(name);
    }
    out.close();
  }

  Keyword keyword;
  std::vector<std::string_view> names;
};

struct DependenciesKeyword {
  // What a document that has `property` must satisfy: a list of other properties, or a schema.
  struct Dependency {
    bool is_broken(ValueView document, Interrupt& interrupt) const {
      if (property_of(document, property).is_missing()) return false;
      return !required.accepts(document, interrupt) || !schema.accepts(document, interrupt);
    }

    std::string_view property;
    Required required = {};
    Schema schema = {};
  };

  bool accepts(ValueView document, Interrupt& interrupt) const {
    return std::ranges::none_of(
        dependencies, [&](const Dependency& dependency) { return dependency.is_broken(document, interrupt); });
  }

  void explain(ValueView document, Interrupt& interrupt, Builder& out) const {
    out.open_array("failingDependencies");
    for (const Dependency& dependency : dependencies) {
      if (!dependency.is_broken(document, interrupt)) continue;
      out.open_document().add("conditionalProperty", dependency.property);
      if (dependency.required.names.empty()) {
        dependency.schema.explain("details", document, interrupt, out);
      } else {
        dependency.required.list_missing(document, out);
      }
      out.close();
    }
    out.close();
  }

  std::vector<Dependency> dependencies;
};

}  // namespace

MaybeRule parse_items(const Keyword& keyword) {
  if (keyword.argument.is_array()) {
    const bson::ArrayView listed = keyword.argument.as_array();
    return rule_of(ListedItems{std::vector<Schema>(listed.begin(), listed.end())});
  }
  return rule_of(OtherMembers{keyword, Schema(keyword.argument),
                              [](std::int32_t, std::string_view, Interrupt&) { return false; }});
}

MaybeRule parse_additional_items(const Keyword& keyword) {
  const ValueView items = keyword.siblings["items"];
  const auto listed = static_cast<std::int32_t>(items.is_array() ? items.as_array().size() : 0);
  MaybeRule rule = other_members(
      keyword, [listed](std::int32_t position, std::string_view, Interrupt&) { return position < listed; });
  return items.is_array() ? std::move(rule) : std::nullopt;
}

MaybeRule parse_properties(const Keyword& keyword) {
  Properties check;
  for (const auto [name, schema] : keyword.require(Type::Document).as_document()) {
    check.properties.push_back({name, Schema(schema)});
  }
  return rule_of(std::move(check));
}

MaybeRule parse_pattern_properties(const Keyword& keyword) {
  PatternProperties check;
  for (const auto [pattern, schema] : keyword.require(Type::Document).as_document()) {
    check.patterns.push_back({pattern, compile_name_pattern(pattern), Schema(schema)});
  }
  return rule_of(std::move(check));
}

MaybeRule parse_additional_properties(const Keyword& keyword) {
  const auto fields_of = [&](std::string_view sibling) {
    const ValueView argument = keyword.siblings[sibling];
    return argument.is_document() ? argument.as_document() : bson::DocumentView();
  };
  std::vector<std::string_view> names;
  for (const Field property : fields_of("properties")) names.push_back(property.name);
  std::ranges::sort(names);
  std::vector<CompiledRegex> patterns;
  for (const Field pattern : fields_of("patternProperties")) patterns.push_back(compile_name_pattern(pattern.name));

  return other_members(keyword, [names, patterns](std::int32_t, std::string_view name, Interrupt& interrupt) {
    return std::ranges::binary_search(names, name) || std::ranges::any_of(patterns, [&](const CompiledRegex& pattern) {
             return pattern.matches(name, interrupt);
           });
  });
}

MaybeRule parse_required(const Keyword& keyword) { return rule_of(Required{keyword, keyword.require_names()}); }

MaybeRule parse_dependencies(const Keyword& keyword) {
  DependenciesKeyword check;
  for (const auto [property, needs] : keyword.require(Type::Document).as_document()) {
    if (needs.is_array()) {
      const Keyword list{keyword.name, needs, keyword.siblings};
      check.dependencies.push_back({.property = property, .required = {list, list.require_names()}});
    } else {
      check.dependencies.push_back({.property = property, .schema = Schema(needs)});
    }
  }
  return rule_of(std::move(check));
}

}  // namespace sheaf::query::schema
