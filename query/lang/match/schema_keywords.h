#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "query/lang/match/schema.h"

// The keywords of $jsonSchema. Each parser returns nothing if its keyword asks for nothing.
namespace sheaf::query::schema {

// One use of a keyword in a schema, with what surrounds it.
struct Keyword {
  // Returns `argument`, and throws unless it has this type. Double stands for any number.
  bson::ValueView require(bson::Type type) const;

  // Returns the names in `argument`, sorted. It must be an array of at least one string, with no repeats.
  std::vector<std::string_view> require_names() const;

  // Adds `specifiedAs`: the keyword as it was written.
  bson::Builder& quote(bson::Builder& out) const;

  std::string_view name;
  bson::ValueView argument;
  bson::DocumentView siblings;  // The schema that holds the keyword.
};

using MaybeRule = std::optional<Schema::KeywordRule>;

// schema_values.cpp
MaybeRule parse_type(const Keyword& keyword);  // Parses type and bsonType.
MaybeRule parse_enum(const Keyword& keyword);
MaybeRule parse_bound(const Keyword& keyword);  // Parses minimum and maximum.
MaybeRule parse_exclusive(const Keyword& keyword);
MaybeRule parse_multiple_of(const Keyword& keyword);
MaybeRule parse_pattern(const Keyword& keyword);
MaybeRule parse_size_limit(const Keyword& keyword);  // Parses the min and max of Length, Items and Properties.
MaybeRule parse_unique_items(const Keyword& keyword);

// schema_members.cpp
MaybeRule parse_items(const Keyword& keyword);
MaybeRule parse_additional_items(const Keyword& keyword);
MaybeRule parse_properties(const Keyword& keyword);
MaybeRule parse_pattern_properties(const Keyword& keyword);
MaybeRule parse_additional_properties(const Keyword& keyword);
MaybeRule parse_required(const Keyword& keyword);
MaybeRule parse_dependencies(const Keyword& keyword);

}  // namespace sheaf::query::schema
