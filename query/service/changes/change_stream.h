#pragma once

#include "query/exec/execution.h"
#include "query/service/changes/event_source.h"

namespace sheaf::query {

// A pipeline that begins with $changeStream, while it runs. Finding nothing is not its end.
class ChangeStream {
 public:
  // `plan` starts with an Input, which the events take the place of.
  ChangeStream(QueryContext& context, const StreamOptions& options, Plan plan);

  std::optional<bson::DocumentView> next();
  bool is_invalidated() const { return source_.is_invalidated(); }

  // Returns once the batch may be sent, with the token from which a client would go on after it. `holds_one_over` says
  // that the latest event did not fit.
  bson::Document end_batch(bool holds_one_over);

 private:
  Plan add_images(const StreamOptions& options, Plan plan);

  std::optional<bson::DocumentView> next_whole();

  bool splits_events_;
  std::optional<ResumeToken> resumed_within_;  // The fragment that it starts after, until that event has come again.
  std::vector<bson::Document> fragments_;      // Of the latest event, if it was split.
  std::size_t fragments_given_ = 0;
  EventSource source_;
  RunningQuery events_;
};

}  // namespace sheaf::query
