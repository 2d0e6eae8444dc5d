#include "query/service/changes/change_stream.h"

#include "engine/base/fail.h"

namespace sheaf::query {

ChangeStream::ChangeStream(QueryContext& context, const StreamOptions& options, Plan plan)
    : source_(context, options),
      events_(context, add_images(options, std::move(plan)), {.input = [this] { return source_.next(); }}) {}

// As a node, so that the filters which do not read an image move ahead of it.
Plan ChangeStream::add_images(const StreamOptions& options, Plan plan) {
  using Image = StreamOptions::Image;
  if (options.full_document != Image::Off || options.before_change != Image::Off) {
    plan.emplace(node_at(plan, 1), node::AddImages{[this] { return source_.with_images(); }});
  }
  return plan;
}

// It asks for one row at a time, so the source's latest event is always the one that is on its way.
std::optional<bson::DocumentView> ChangeStream::next() {
  const Row* event = events_.next(1);
  if (event == nullptr) return std::nullopt;
  if (!event->document["_id"].is_identical_to(source_.token().to_bson().as_value())) {
    fail(ErrorCode::ChangeStreamFatalError, "the pipeline changed an event's _id, so the stream could not be resumed");
  }
  return event->document;
}

bson::Document ChangeStream::end_batch(bool holds_one_over) {
  source_.end_batch();
  return (holds_one_over ? source_.token_before_latest_event() : source_.token()).to_bson();
}

}  // namespace sheaf::query
