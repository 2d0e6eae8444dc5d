#pragma once

#include <memory>
#include <optional>

#include "query/exec/context.h"
#include "query/plan/plan.h"

namespace sheaf::query {

struct Record {
  RecordId id;
  bson::DocumentView document;  // Valid until the next record is asked for.
};

// The records that a plan finds, each once and not yet filtered.
class RecordSource {
 public:
  virtual ~RecordSource() = default;

  virtual std::optional<Record> next() = 0;

  // Passes over a record, without reading its document where that can be avoided.
  virtual bool skip() { return next().has_value(); }

  // Whether next() is sure to find nothing, as far as that is known without looking.
  virtual bool is_known_to_be_done() const { return false; }
};

// The source refers to all four arguments.
std::unique_ptr<RecordSource> open_source(Context& context, const Collection& collection, const Plan& plan,
                                          const SortPattern& sort);

}  // namespace sheaf::query
