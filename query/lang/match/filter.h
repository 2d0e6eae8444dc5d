#pragma once

#include <optional>

#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

namespace sheaf::query {

class BranchTable;

// A compiled query filter. Immutable, cheap to copy, and independent of the BSON that it was parsed from.
class Filter {
 public:
  Filter() = default;  // The default filter matches everything.
  explicit Filter(Predicate root);

  static Filter parse(bson::DocumentView specification, CompileScope& scope);

  const Predicate& root() const;
  bool matches_everything() const { return root().kind == Predicate::Kind::And && root().children.empty(); }

  // Returns the filter that is just `node`, which must lie within this one. Nothing is copied.
  Filter part(const Predicate& node) const;

  // Whether $expr occurs anywhere in the filter. An upsert refuses such a filter, even if a document matches.
  bool has_expr() const;

  bool matches(bson::DocumentView document, Environment& environment) const;

  // Returns the array position that `$` stands for in an update or a projection. `document` must match the filter.
  std::optional<std::size_t> matched_position(bson::DocumentView document, Environment& environment) const;

 private:
  std::shared_ptr<const Predicate> root_;        // Null stands for the empty And.
  std::shared_ptr<const BranchTable> branches_;  // Null unless the root is a long Or.
};

}  // namespace sheaf::query
