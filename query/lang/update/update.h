#pragma once

#include <memory>
#include <optional>

#include "query/lang/match/filter.h"

namespace sheaf::query {

// A compiled change to a document: operators, a replacement or a pipeline. Immutable. Unlike a filter it may borrow
// from the BSON that it was parsed from, since no update outlives its command.
//
// A result has its _id first and unchanged, or the call throws. Size and depth are checked where documents are stored.
class Update {
 public:
  virtual ~Update() = default;

  // `specification` is a document or an array of stages.
  static std::unique_ptr<const Update> parse(bson::ValueView specification, bson::ArrayView array_filters,
                                             CompileScope& scope);

  virtual bool is_replacement() const { return false; }

  // The new version of a document that matched `filter`, or nothing if MongoDB would not count it as modified.
  virtual std::optional<bson::Document> apply(bson::DocumentView document, const Filter& filter,
                                              Environment& environment) const = 0;

  // How a change event describes what apply() did, or nothing if it is to be reported as a replacement.
  virtual std::optional<bson::Document> describe(bson::DocumentView before, bson::DocumentView after) const = 0;

  // What an upsert inserts when nothing matches `filter`. It has an _id only if the filter or the update gives one.
  virtual bson::Document make_upsert(const Filter& filter, Environment& environment) const = 0;
};

}  // namespace sheaf::query
