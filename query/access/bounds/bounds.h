#pragma once

#include <optional>
#include <string_view>

#include "query/access/bounds/intervals.h"
#include "query/lang/match/predicate.h"

namespace sheaf::query {

// One field of an index, as far as bounds depend on it.
struct IndexedField {
  std::string_view path;
  std::uint32_t array_parts = 0;  // See ArrayParts.
  const bson::Collator* collator = nullptr;
  bool has_query_collation = true;  // If not, the index is no guide to strings.
};

// What a predicate says about one field: every document that passes it has a key within `intervals`.
struct Bounds {
  Intervals intervals;
  bool exact = false;    // And every document with such a key passes.
  bool present = false;  // And that key comes from a value, not from a missing field.

  // The innermost $elemMatch whose matching element supplies that key, and the number of parts in its path. Bounds on
  // two fields of one array can be used together only if one element supplies both.
  const Predicate* element = nullptr;
  std::size_t element_depth = 0;
};

// Each intersection copies the intervals so far, so only this many tests narrow one field. The filter does the rest.
inline constexpr std::size_t max_intersections = 64;

// Nothing if the predicate says nothing about the field.
std::optional<Bounds> bounds_of(const Predicate& predicate, const IndexedField& field);

// Of two bounds on a field that may have several keys, whether `left` is likely to cover fewer of them.
bool is_narrower(const Bounds& left, const Bounds& right);

// True only if every document that passes `query` passes `condition`, the filter of a partial index.
bool implies(const Predicate& query, const Predicate& condition, const bson::Collator* collator, bool same_collation);

}  // namespace sheaf::query
