#include "engine/base/clock.h"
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

  std::optional<Document> next() {
    const std::int64_t until_ms = target_.time_limit_ms > 0 ? steady_ms() + target_.time_limit_ms : INT64_MAX;
    while (!has_ended()) {
      if (std::optional<Document> event = poll(std::min<std::int64_t>(until_ms - steady_ms(), options_.max_await_ms)))
        return event;
      if (steady_ms() >= until_ms && !has_ended())
        fail(ErrorCode::MaxTimeMSExpired, "no event came within the time limit");
    }
    return std::nullopt;
  }

  std::int32_t await_ms() const {
    return target_.time_limit_ms > 0 ? std::min(target_.time_limit_ms, options_.max_await_ms) : options_.max_await_ms;
  }

  std::optional<Document> poll(std::int64_t wait_ms) {
    check_not_cancelled();
    // MongoDB takes no time at all for its default of a second.
    if (!cursor_->has_buffered() && cursor_->is_open())
      fetch(static_cast<std::int32_t>(std::max<std::int64_t>(wait_ms, 1)));
    if (!cursor_->has_buffered()) return std::nullopt;
    Document event = cursor_->take_buffered();
    token_ = event["_id"].as_document();
    if (cursor_->is_open()) note_end_of_batch();
    return event;
  }

  bool has_ended() const { return !cursor_->has_buffered() && !cursor_->is_open(); }
  const Document& token() const { return token_; }

  void cancel() {
    is_cancelled_ = true;
    session_.cancel();
  }

  void check_not_cancelled() const {
    if (is_cancelled_) fail(ErrorCode::Interrupted, "the stream was cancelled");
  }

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
    cursor_ = call.option("collation", options_.collation).open_cursor_state(session_, options_.batch_size);
    note_end_of_batch();
  }

  void fetch(std::int32_t wait_ms) try {
    cursor_->fetch(wait_ms);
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
  const Session session_ = Access::client(target_.backend).start_session();  // Cancelling it ends a wait.
  std::atomic<bool> is_cancelled_ = false;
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
  if (has_unread()) return poll();
  return state_ ? state_->next() : std::nullopt;
}

std::optional<Document> ChangeStream::try_next() { return state_ ? poll(state_->await_ms()) : std::nullopt; }

std::optional<Document> ChangeStream::poll(std::int32_t wait_ms) {
  if (!state_) return std::nullopt;
  state_->check_not_cancelled();
  return has_unread() ? std::exchange(*unread_, std::nullopt) : state_->poll(wait_ms);
}

ChangeStream::Iterator ChangeStream::begin() {
  token_before_unread_ = resume_token();
  return {*this, unread_};
}

void ChangeStream::cancel() {
  if (state_) state_->cancel();
}

bool ChangeStream::has_ended() const { return !state_ || (state_->has_ended() && !has_unread()); }

Document ChangeStream::resume_token() const {
  if (has_unread()) return token_before_unread_;
  return state_ ? state_->token() : Document();
}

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
