#include "query/pipeline/change_stream.h"

#include "engine/base/fail.h"
#include "query/catalog/catalog.h"
#include "query/pipeline/stages.h"

namespace sheaf::query {

ChangeStream::ChangeStream(Context& context, Draft draft)
    : source_(context, *draft.stream),
      pipeline_(add_images(std::move(draft))),
      run_(context),
      output_(pipeline_.open(run_, make_stage([this] { return source_.next(); }))) {}

// As a step, so that the filters which do not read an image move ahead of it.
Pipeline ChangeStream::add_images(Draft draft) {
  using Image = StreamOptions::Image;
  if (draft.stream->full_document != Image::Off || draft.stream->before_change != Image::Off) {
    const Step::Transform open = [this](Run& /*run*/, StagePtr input) {
      return make_stage([this, input = std::move(input)] { return input->next() ? source_.with_images() : Output(); });
    };
    const Step::Effect effect{.keeps = all_fields_but({"fullDocument", "fullDocumentBeforeChange"})};
    draft.steps.insert(draft.steps.begin(), {.action = open, .effect = effect});
  }
  return Pipeline(std::move(draft));
}

Output ChangeStream::next() {
  const Output event = output_->next();
  if (event && !(*event)["_id"].is_identical_to(source_.token().to_bson().as_value())) {
    fail(ErrorCode::ChangeStreamFatalError, "the pipeline changed an event's _id, so the stream could not be resumed");
  }
  return event;
}

bson::Document ChangeStream::end_batch(bool holds_one_over) {
  source_.end_batch();
  return (holds_one_over ? source_.token_before_latest_event() : source_.token()).to_bson();
}

void stages::parse_change_stream(const StageSite& site) {
  const std::string_view collection = site.source.collection() == no_collection ? "" : site.source.collection();
  site.draft.stream = std::make_shared<const StreamOptions>(
      StreamOptions::parse(site.options(ErrorCode{6188500}), site.source.database(), collection));
  Context& context = site.compiler.context;
  if (const CollectionPtr source = context.catalog.find(context.transaction, site.source)) source->require_not_view();
}

}  // namespace sheaf::query
