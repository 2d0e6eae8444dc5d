#include "engine/base/fail.h"
#include "query/api/call.h"
#include "query/api/cursor_state.h"

namespace sheaf {
namespace detail {

class StreamState {
 public:
  // A target without a collection is a whole database, and `is_everything` needs that to be admin.
  static ChangeStream open(Target target, bool is_everything, const Array& pipeline, const WatchOptions& options) {
    if (options.max_await_ms < 1) fail(ErrorCode::BadValue, "max_await_ms must be at least 1");
    return ChangeStream(std::make_unique<StreamState>(std::move(target), is_everything, pipeline, options));
  }

  StreamState(Target target, bool is_everything, Array pipeline, WatchOptions options)
      : target_(std::move(target)),
        is_everything_(is_everything),
        pipeline_(std::move(pipeline)),
        options_(std::move(options)),
        token_(options_.start_after.empty() ? options_.resume_after : options_.start_after) {
    start();
  }

  std::optional<Document> try_next() {
    if (!cursor_->has_buffered() && cursor_->is_open()) fetch();
    if (!cursor_->has_buffered()) return std::nullopt;
    Document event = cursor_->take_buffered();
    token_ = event["_id"].as_document();
    if (cursor_->is_open()) note_end_of_batch();
    return event;
  }

  bool has_ended() const { return !cursor_->has_buffered() && !cursor_->is_open(); }
  const Document& token() const { return token_; }

 private:
  static void add_image(std::string_view name, Image image, bson::Builder& out) {
    // The modes are in the order of Image.
    constexpr std::string_view modes[] = {"", "updateLookup", "whenAvailable", "required"};
    if (image != Image::Off) out.add(name, modes[static_cast<int>(image)]);
  }

  static bool is_resumable(const Error& error) {
    return error.has_label("ResumableChangeStreamError") || error.code() == ErrorCode::CursorNotFound ||
           error.code() == ErrorCode::HostUnreachable;
  }

  void start() {
    CommandCall call(target_, BackendCommand::Kind::Other);
    bson::Builder& body = call.body();
    target_.collection.empty() ? body.add("aggregate", 1) : body.add("aggregate", target_.collection);
    body.open_array("pipeline").open_document().open_document("$changeStream");
    add_image("fullDocument", options_.full_document, body);
    add_image("fullDocumentBeforeChange", options_.full_document_before_change, body);
    call.option("resumeAfter", options_.resume_after).option("startAfter", options_.start_after);
    if (options_.start_at_operation_time) call.option("startAtOperationTime", Value(*options_.start_at_operation_time));
    call.option("allChangesForCluster", is_everything_).body().close().close();
    for (const Value stage : pipeline_) body.push(Access::view(stage));
    body.close().open_document("cursor");
    call.option("batchSize", options_.batch_size).body().close();
    cursor_ = call.option("collation", options_.collation).open_cursor_state(Scope::none(), options_.batch_size);
    note_end_of_batch();
  }

  void fetch() try {
    cursor_->fetch(options_.max_await_ms);
    note_end_of_batch();
  } catch (const Error& error) {
    if (!is_resumable(error) || token_.empty()) throw;
    options_.resume_after = {};
    options_.start_at_operation_time.reset();
    options_.start_after = token_;
    start();
  }

  void note_end_of_batch() {
    const Value token = cursor_->post_batch_resume_token();
    if (!cursor_->has_buffered() && !token.is_missing()) token_ = token.as_document();
  }

  const Target target_;
  const bool is_everything_;
  const Array pipeline_;
  WatchOptions options_;
  Document token_;
  std::unique_ptr<CursorState> cursor_;
};

}  // namespace detail

ChangeStream::ChangeStream(std::unique_ptr<detail::StreamState> state) : state_(std::move(state)) {}
ChangeStream::ChangeStream(ChangeStream&&) noexcept = default;
ChangeStream& ChangeStream::operator=(ChangeStream&&) noexcept = default;
ChangeStream::~ChangeStream() = default;

std::optional<Document> ChangeStream::next() {
  while (!has_ended()) {
    if (std::optional<Document> event = try_next()) return event;
  }
  return std::nullopt;
}

std::optional<Document> ChangeStream::try_next() { return state_ ? state_->try_next() : std::nullopt; }
bool ChangeStream::has_ended() const { return !state_ || state_->has_ended(); }
Document ChangeStream::resume_token() const { return state_ ? state_->token() : Document(); }

ChangeStream Client::watch(const Array& pipeline, const WatchOptions& options) const {
  return detail::StreamState::open({.backend = backend_, .database = detail::admin_database()}, true, pipeline,
                                   options);
}

ChangeStream Database::watch(const Array& pipeline, const WatchOptions& options) const {
  return detail::StreamState::open(*target_, false, pipeline, options);
}

ChangeStream Collection::watch(const Array& pipeline, const WatchOptions& options) const {
  if (name().empty()) fail(ErrorCode::InvalidNamespace, "a collection's name cannot be empty");
  return detail::StreamState::open(*target_, false, pipeline, options);
}

}  // namespace sheaf
