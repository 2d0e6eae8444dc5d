#include "query/api/call.h"

#include "engine/base/fail.h"
#include "query/api/cursor_state.h"

namespace sheaf::detail {

CommandCall& CommandCall::option(std::string_view name, const Document& value) {
  if (!value.empty()) body().add(name, Access::view(value));
  return *this;
}

CommandCall& CommandCall::option(std::string_view name, const Array& value) {
  if (!value.empty()) body().add(name, Access::view(value));
  return *this;
}

CommandCall& CommandCall::option(std::string_view name, const Value& value) {
  body().add(name, Access::view(value));
  return *this;
}

CommandCall& CommandCall::option(std::string_view name, std::int64_t value) {
  if (value != 0) body().add(name, value);
  return *this;
}

CommandCall& CommandCall::option(std::string_view name, bool value) {
  if (value) body().add(name, value);
  return *this;
}

Document CommandCall::run_in(SessionState* session) {
  if (session != nullptr && &session->backend() != target_.backend.get()) {
    fail(ErrorCode::IllegalOperation, "the transaction or session belongs to another client");
  }
  command_.has_time_limit = target_.time_limit_ms != 0;
  if (command_.has_time_limit) body().add("maxTimeMS", target_.time_limit_ms);
  if (!target_.comment.empty()) body().add("comment", target_.comment);
  Document reply = session != nullptr ? session->run(command_, serial_) : target_.backend->run(command_);
  check_ok(reply);
  return reply;
}

Document CommandCall::run(Scope scope) {
  serial_ = Access::serial(scope);
  return run_in(Access::session(scope).get());
}

Document CommandCall::write(Scope scope) {
  Document reply = run(scope);
  check_written(reply);
  return reply;
}

Cursor CommandCall::open_cursor(Scope scope, std::int64_t batch_size) {
  return CursorState::wrap(open_cursor_state(scope, batch_size));
}

std::unique_ptr<CursorState> CommandCall::open_cursor_state(Scope scope, std::int64_t batch_size) {
  std::shared_ptr<SessionState> session = Access::session(scope);
  if (!session && target_.backend->cursors_need_sessions()) session = std::make_shared<SessionState>(target_.backend);
  serial_ = Access::serial(scope);
  command_.uses_cursor = true;
  const Document reply = run_in(session.get());
  check_written(reply);
  return std::make_unique<CursorState>(CursorState::Source{.backend = target_.backend,
                                                           .session = std::move(session),
                                                           .serial = serial_,
                                                           .server = command_.server,
                                                           .batch_size = batch_size},
                                       reply);
}

std::optional<Document> first_result(const Document& reply) {
  const Value first = reply["cursor"]["firstBatch"][0];
  return first.is_missing() ? std::nullopt : std::optional(first.as_document());
}

bson::ValueView as_change(const Value& change) {
  const bson::ValueView view = Access::view(change);
  if (view.is_array() || (view.is_document() && view.as_document().front().name.starts_with('$'))) return view;
  fail(ErrorCode::FailedToParse,
       "a change is a document of operators, such as $set, or an array of stages; to replace a document, use "
       "replace_one");
}

bson::ValueView as_replacement(const Document& replacement) {
  const bson::DocumentView view = Access::view(replacement);
  if (view.front().name.starts_with('$')) {
    fail(ErrorCode::FailedToParse, "a replacement cannot begin with the operator {}: use update_one",
         view.front().name);
  }
  return view.as_value();
}

}  // namespace sheaf::detail
