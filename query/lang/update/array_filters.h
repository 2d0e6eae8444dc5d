#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

namespace sheaf::query {

// The `arrayFilters` of an update: for each identifier, which elements `$[identifier]` selects.
class ArrayFilters {
 public:
  ArrayFilters() = default;
  ArrayFilters(bson::ArrayView specification, CompileScope& scope);

  // Notes the identifiers that a path uses. Throws if one has no filter.
  void use_in(std::string_view path);
  void check_all_used() const;

  // Returns a selector's condition, for matches_field(). The selector must come from a path given to use_in(). `$[]`
  // selects every element.
  const Predicate& condition_of(std::string_view selector) const;

 private:
  struct Entry {
    std::string identifier;
    Predicate condition;
    bool is_used = false;
  };

  std::size_t position_of(std::string_view identifier) const;

  std::vector<Entry> entries_;  // Sorted by identifier.
};

}  // namespace sheaf::query
