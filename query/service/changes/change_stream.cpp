#include "query/service/changes/change_stream.h"

#include "engine/base/fail.h"
#include "query/service/changes/event_fragments.h"

namespace sheaf::query {

namespace {

bool starts_within_event(const StreamOptions& options) {
  return options.after && options.after->fragment < options.after->fragments;
}

// A stream that starts within an event reads that event again.
StreamOptions by_whole_events(StreamOptions options) {
  if (!options.after || options.after->fragments == 0) return options;
  if (!options.splits_events)
    fail(ErrorCode::ChangeStreamFatalError, "resuming after a fragment needs the stage $changeStreamSplitLargeEvent");
  const auto [time, ordinal] = options.after->position;
  options.after = starts_within_event(options)
                      ? ResumeToken{.position = {time, ordinal - 1}}
                      : ResumeToken{.position = {time, ordinal}, .kind = ResumeToken::Kind::Event};
  return options;
}

}  // namespace

ChangeStream::ChangeStream(QueryContext& context, const StreamOptions& options, Plan plan)
    : splits_events_(options.splits_events),
      resumed_within_(starts_within_event(options) ? options.after : std::nullopt),
      source_(context, by_whole_events(options)),
      events_(context, add_images(options, std::move(plan)), {.input = [this] { return source_.next(); }}) {}

// As a node, so that the filters which do not read an image move ahead of it.
Plan ChangeStream::add_images(const StreamOptions& options, Plan plan) {
  using Image = StreamOptions::Image;
  if (options.full_document != Image::Off || options.before_change != Image::Off) {
    plan.emplace(node_at(plan, 1), node::AddImages{[this] { return source_.with_images(); }});
  }
  return plan;
}

std::optional<bson::DocumentView> ChangeStream::next() {
  if (fragments_given_ < fragments_.size()) return fragments_[fragments_given_++];
  fragments_.clear();
  const std::optional<bson::DocumentView> event = next_whole();
  if (event && splits_events_ && event->bytes().size() > bson::max_document_size)
    fragments_ = split_event(*event, source_.token());
  fragments_given_ = 0;
  if (const std::optional<ResumeToken> within = std::exchange(resumed_within_, std::nullopt)) {
    if (fragments_.size() != within->fragments || source_.token().position != within->position) {
      fail(ErrorCode::ChangeStreamFatalError, "the event of that fragment is no longer split in the same way");
    }
    fragments_given_ = within->fragment;
  }
  return fragments_.empty() ? event : fragments_[fragments_given_++];
}

// It asks for one row at a time, so the source's latest event is always the one that is on its way.
std::optional<bson::DocumentView> ChangeStream::next_whole() {
  const Row* event = events_.next(1);
  if (event == nullptr) return std::nullopt;
  if (!event->document["_id"].is_identical_to(source_.token().to_bson().as_value())) {
    fail(ErrorCode::ChangeStreamFatalError, "the pipeline changed an event's _id, so the stream could not be resumed");
  }
  return event->document;
}

bson::Document ChangeStream::end_batch(bool holds_one_over) {
  source_.end_batch();
  if (resumed_within_) return resumed_within_->to_bson();
  if (const std::size_t sent = fragments_.empty() ? 0 : fragments_given_ - (holds_one_over ? 1 : 0); sent > 0) {
    return bson::Document::copy_of(fragments_[sent - 1]["_id"].as_document());
  }
  return (holds_one_over ? source_.token_before_latest_event() : source_.token()).to_bson();
}

}  // namespace sheaf::query
