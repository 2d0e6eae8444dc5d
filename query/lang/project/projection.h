#pragma once

#include <memory>

#include "engine/bson/builder.h"
#include "query/lang/expr/dependencies.h"
#include "query/lang/match/filter.h"
#include "query/lang/project/field_use.h"

namespace sheaf::query {

// Makes one document out of another. Immutable, and independent of the BSON that it was parsed from.
class Projection {
 public:
  virtual ~Projection() = default;

  // Adds the fields of the result to the document that is open in `out`.
  virtual void apply(bson::DocumentView input, Environment& environment, bson::Builder& out) const = 0;

  // Whether the projection has `$`, and so needs an input that matches the query's filter.
  virtual bool is_positional() const { return false; }

  // field_use() leaves out what the projection's expressions read, which dependencies() gives.
  virtual FieldUse field_use() const { return {}; }
  virtual Dependencies dependencies() const { return {}; }

  // Where the value at a path of the result comes from, or nothing if it is computed or dropped. The path must not be
  // empty.
  virtual std::optional<Origin> origin_of(std::string_view /*path*/) const { return std::nullopt; }
};

using ProjectionPtr = std::shared_ptr<const Projection>;

// Compiles the `projection` of find, which may use $slice, $elemMatch and `$`. Returns null for an empty one.
ProjectionPtr parse_find_projection(bson::DocumentView specification, const Filter& filter, CompileScope& scope);

// Compiles one of the stages that pipelines and pipeline updates share: $project, $addFields, $set, $unset,
// $replaceRoot and $replaceWith. Returns null if `stage` has another name.
ProjectionPtr parse_reshaping_stage(bson::Field stage, CompileScope& scope);

}  // namespace sheaf::query
