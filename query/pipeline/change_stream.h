#pragma once

#include "query/pipeline/pipeline.h"
#include "query/service/changes/event_source.h"

namespace sheaf::query {

// A pipeline that begins with $changeStream, while it runs. Finding nothing is not its end.
class ChangeStream final : public Stage {
 public:
  ChangeStream(Context& context, Draft draft);

  Output next() override;
  bool is_known_to_be_done() const override { return source_.is_invalidated(); }

  // Returns once the batch may be sent, with the token from which a client would go on after it. `holds_one_over` says
  // that the latest event did not fit.
  bson::Document end_batch(bool holds_one_over);

 private:
  Pipeline add_images(Draft draft);

  EventSource source_;
  Pipeline pipeline_;
  Run run_;
  StagePtr output_;
};

}  // namespace sheaf::query
