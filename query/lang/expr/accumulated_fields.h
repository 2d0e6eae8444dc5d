#pragma once

#include "engine/bson/builder.h"
#include "query/lang/expr/accumulator.h"

namespace sheaf::query {

// The accumulated fields of $group, $bucket or $bucketAuto. Immutable.
class AccumulatedFields {
 public:
  // What one group has gathered, for each field.
  using States = std::vector<std::unique_ptr<AccumulatorState>>;

  // Compiles fields such as {total: {$sum: "$price"}}, apart from `_id`.
  static AccumulatedFields parse(bson::DocumentView fields, CompileScope& scope);

  States start(bson::ValueView group_key, Environment& environment) const;
  void accumulate(bson::DocumentView document, States& states, Environment& environment) const;

  // The next three split accumulate() in two, for a stage that sorts in between. A record holds the group's key and the
  // inputs.
  bson::DocumentView record_inputs(bson::ValueView group_key, bson::DocumentView document, Environment& environment,
                                   bson::Builder& out) const;
  static bson::ValueView key_in(bson::DocumentView record) { return record.front().value; }
  static void accumulate_record(bson::DocumentView record, States& states);

  // Builds the output document of a group, which is valid until `out` changes.
  bson::DocumentView finish(bson::ValueView id, const States& states, bson::Builder& out) const;

  const std::vector<std::string>& names() const { return names_; }
  const std::vector<Accumulator>& accumulators() const { return accumulators_; }
  Dependencies dependencies() const;

 private:
  std::vector<std::string> names_;
  std::vector<Accumulator> accumulators_;
};

}  // namespace sheaf::query
