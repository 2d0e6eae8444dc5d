#pragma once

#include <string>
#include <vector>

#include "engine/bson/builder.h"
#include "query/lang/expr/accumulator.h"
#include "query/pipeline/compiler.h"

namespace sheaf::query {

// The accumulated fields of $group, $bucket or $bucketAuto. Immutable.
class AccumulatedFields {
 public:
  // What one group has gathered, for each field.
  using States = std::vector<std::unique_ptr<AccumulatorState>>;

  // Compiles fields such as {total: {$sum: "$price"}}, apart from `_id`.
  static AccumulatedFields parse(bson::DocumentView fields, Scope& scope);

  States start(bson::ValueView group_key, Environment& environment) const;
  void accumulate(bson::DocumentView document, States& states, Environment& environment) const;

  // The same in two halves, for a stage that sorts in between: a record of the group's key and the inputs.
  bson::DocumentView record_inputs(bson::ValueView group_key, bson::DocumentView document, Environment& environment,
                                   bson::Builder& out) const;
  static bson::ValueView key_in(bson::DocumentView record) { return record.front().value; }
  static void accumulate_record(bson::DocumentView record, States& states);

  // The output of a group, which is valid until `out` changes.
  bson::DocumentView finish(bson::ValueView id, const States& states, bson::Builder& out) const;

 private:
  std::vector<std::string> names_;
  std::vector<Accumulator> accumulators_;
};

void add_group(const StageSite& site, ExpressionPtr key, AccumulatedFields fields);

}  // namespace sheaf::query
