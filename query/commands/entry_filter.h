#pragma once

#include "query/lang/match/filter.h"
#include "query/service/operation.h"

namespace sheaf::query {

// The `filter` of a listing.
class EntryFilter {
 public:
  explicit EntryFilter(Operation& operation) : environment_{.interrupt = &operation.interrupt} {
    CompileScope scope;
    filter_ = Filter::parse(operation.arguments.document_or_empty("filter"), scope);
  }

  bool passes(bson::DocumentView entry) { return filter_.matches(entry, environment_); }

 private:
  Filter filter_;
  Environment environment_;
};

}  // namespace sheaf::query
