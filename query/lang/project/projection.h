#pragma once

#include <memory>

#include "engine/bson/builder.h"
#include "query/lang/match/filter.h"
#include "query/lang/project/field_use.h"

namespace sheaf::query {

// Makes one document out of another. Immutable, and independent of the BSON that it was parsed from.
class Projection {
 public:
  virtual ~Projection() = default;

  // Adds the fields of the result to the document that is open in `out`.
  virtual void apply(bson::DocumentView input, Environment& environment, bson::Builder& out) const = 0;

  // Whether it has `$`, and so needs an input that matches the query's filter.
  virtual bool is_positional() const { return false; }

  // Leaves out what its expressions read, which they note in the Scope.
  virtual FieldUse field_use() const { return {}; }
};

using ProjectionPtr = std::shared_ptr<const Projection>;

// The `projection` of find, which may use $slice, $elemMatch and `$`. Null for the empty one.
ProjectionPtr parse_find_projection(bson::DocumentView specification, const Filter& filter, Scope& scope);

// One of the stages that pipelines and pipeline updates share: $project, $addFields, $set, $unset, $replaceRoot and
// $replaceWith. Null if `stage` has another name.
ProjectionPtr parse_reshaping_stage(bson::Field stage, Scope& scope);

}  // namespace sheaf::query
