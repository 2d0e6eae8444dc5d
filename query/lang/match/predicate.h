#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/bson/value.h"

namespace sheaf::query {

class Expression;

// A node of a parsed filter. The planner reads these trees, so the parser leaves them in one form:
// - $ne, $nin, $nor, $not and {$exists: false} are a Not above the positive test, and $all is an And.
// - An And holds no And, an Or holds no Or, and neither has exactly one child. An empty And is true, an empty Or false.
// - An $in of one value is an Equal or a Regex.
struct Predicate {
  enum class Kind {
    And,
    Or,
    Not,
    Equal,  // Equal and the next four kinds compare the value with `operand`.
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,                 // Equal to one of `values`, or matched by one of `children`, which are of kind Regex.
    Regex,              // `operand` is the expression, as a BSON regex.
    Exists,             //
    Type,               // `values` are the type numbers as int32, with "number" spelled out.
    ElemMatchValue,     // One element passes the only child, whose leaves ignore their path and enter no array.
    ElemMatchDocument,  // One element passes the only child, whose paths start at that element.
    Expr,               // `expression` is true of the document.
    InVariable,  // Equal to an element of the array that `expression` gives. Folding makes it an In before it runs.
    Other,       // A test that says nothing about index keys. `operand` is {operator: argument}.
  };

  // Whatever else a test needs, such as a compiled pattern.
  class Test;

  Kind kind = Kind::And;
  std::string path;  // Empty for a node that has none: the first three kinds, Expr, and tests of the whole document.
  bson::Value operand;
  std::vector<bson::Value> values;  // For In: sorted by the filter's collation, without repeats.
  std::vector<Predicate> children;
  std::shared_ptr<const Test> test;
  std::shared_ptr<const Expression> expression;
};

}  // namespace sheaf::query
