#include "query/api/cursor_state.h"

#include "engine/base/fail.h"

namespace sheaf {
namespace detail {

CursorState::CursorState(Source source, const Document& reply) : source_(std::move(source)) {
  if (!reply.contains("cursor")) fail(ErrorCode::IllegalOperation, "the command ran, but it opens no cursor");
  take_batch(reply, "firstBatch");
  const Value name = cursor_["ns"];
  const std::size_t dot = name.as_string().find('.');
  database_ = name.as_string().substr(0, dot);
  collection_ = name.as_string().substr(dot + 1);
}

CursorState::~CursorState() {
  if (!is_open()) return;
  try {
    BackendCommand kill = new_command();
    kill.body.add("killCursors", collection_).open_array("cursors").push(id_).close();
    run(kill);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has ended with its session, or will time out.
  }
}

Document CursorState::take_buffered() {
  Document document = (*next_).as_document();
  ++next_;
  return document;
}

void CursorState::fetch(std::int32_t await_ms) {
  BackendCommand more = new_command();
  more.body.add("getMore", id_).add("collection", collection_);
  if (source_.batch_size > 0) more.body.add("batchSize", source_.batch_size);
  if (await_ms > 0) more.body.add("maxTimeMS", await_ms);
  const Document reply = run(more);
  check_ok(reply);
  take_batch(reply, "nextBatch");
}

BackendCommand CursorState::new_command() const {
  return {.database = database_, .kind = BackendCommand::Kind::Other, .uses_cursor = true, .server = source_.server};
}

Document CursorState::run(BackendCommand& command) const {
  return source_.session ? source_.session->run_exactly(command, source_.serial) : source_.backend->run(command);
}

void CursorState::take_batch(const Document& reply, std::string_view field) {
  cursor_ = reply["cursor"];
  id_ = cursor_["id"].as_int64();
  batch_ = cursor_[field].as_array();
  next_ = batch_.begin();
  if (!is_open()) source_.session.reset();  // A remote session holds a connection.
}

}  // namespace detail

Cursor::Cursor(std::unique_ptr<detail::CursorState> state) : state_(std::move(state)) {}
Cursor::Cursor(Cursor&&) noexcept = default;
Cursor& Cursor::operator=(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

std::optional<Document> Cursor::next() {
  if (!state_) return std::nullopt;
  if (unread_ && *unread_) return std::exchange(*unread_, std::nullopt);
  while (!state_->has_buffered() && state_->is_open()) state_->fetch();
  return state_->has_buffered() ? std::optional(state_->take_buffered()) : std::nullopt;
}

std::vector<Document> Cursor::to_vector() {
  std::vector<Document> documents;
  while (std::optional<Document> document = next()) documents.push_back(*std::move(document));
  return documents;
}

}  // namespace sheaf
