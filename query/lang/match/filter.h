#pragma once

#include <optional>

#include "query/lang/expr/scope.h"
#include "query/lang/match/predicate.h"

namespace sheaf::query {

// A compiled query filter. Immutable, and independent of the BSON that it was parsed from.
class Filter {
 public:
  Filter() = default;  // Matches everything.
  explicit Filter(Predicate root) : root_(std::move(root)) {}

  static Filter parse(bson::DocumentView specification, Scope& scope);

  const Predicate& root() const { return root_; }
  bool matches_everything() const { return root_.kind == Predicate::Kind::And && root_.children.empty(); }

  // Whether $expr occurs anywhere in it. An upsert refuses such a filter, even if a document matches.
  bool has_expr() const;

  bool matches(bson::DocumentView document, Environment& environment) const;

  // For a document that matches: the array position that `$` stands for in an update or a projection.
  std::optional<std::size_t> matched_position(bson::DocumentView document, Environment& environment) const;

 private:
  Predicate root_;
};

}  // namespace sheaf::query
