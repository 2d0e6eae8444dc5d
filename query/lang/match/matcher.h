#pragma once

#include <cstddef>
#include <optional>

#include "engine/bson/order.h"
#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

// Runs predicates. Only $expr and $jsonSchema allocate.
namespace sheaf::query {

bool matches_document(const Predicate& predicate, bson::DocumentView document, Environment& environment);

// Matches as if `value` were the field that every path starts with, which is how array filters and $pull see an
// element. No node of the predicate may test a whole document.
bool matches_field(const Predicate& predicate, bson::ValueView value, Environment& environment);

// The position of the first element of `array` that passes an $elemMatch.
std::optional<std::size_t> first_matching_element(const Predicate& elem_match, bson::ArrayView array,
                                                  Environment& environment);

// The position at which a leaf first matches, in the outermost array that its path fans out over. There is none if it
// matches elsewhere.
std::optional<std::size_t> position_of_match(const Predicate& leaf, bson::DocumentView document,
                                             Environment& environment);

// Orders values by a collation, for sorting and searching.
struct ValueLess {
  bool operator()(bson::ValueView left, bson::ValueView right) const {
    return bson::compare(left, right, collator) < 0;
  }

  const bson::Collator* collator;
};

}  // namespace sheaf::query
