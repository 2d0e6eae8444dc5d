#include "query/api/call.h"

#include "engine/fail.h"

namespace sheaf {
namespace detail {

class CursorState {
 public:
  // Where its further batches come from.
  struct Source {
    std::shared_ptr<Backend> backend;
    std::shared_ptr<SessionState> session;  // Null if it has none.
    std::uint64_t serial = 0;
    std::uint32_t server = 0;
    std::int64_t batch_size = 0;
  };

  static Cursor open(Source source, const Document& reply) {
    return Cursor(std::make_unique<CursorState>(std::move(source), reply));
  }

  CursorState(Source source, const Document& reply) : source_(std::move(source)) {
    const Value cursor = reply["cursor"];
    if (cursor.is_missing()) fail(ErrorCode::IllegalOperation, "the command ran, but it opens no cursor");
    const Value name = cursor["ns"];
    const std::size_t dot = name.as_string().find('.');
    database_ = name.as_string().substr(0, dot);
    collection_ = name.as_string().substr(dot + 1);
    take_batch(cursor, "firstBatch");
  }

  ~CursorState() {
    if (id_ == 0) return;
    try {
      Command kill = new_command();
      kill.body.add("killCursors", collection_).open_array("cursors").push(id_).close();
      run(kill);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has ended with its session, or will time out.
    }
  }

  std::optional<Document> next() {
    while (next_ == batch_.end()) {
      if (id_ == 0) return std::nullopt;
      Command more = new_command();
      more.body.add("getMore", id_).add("collection", collection_);
      if (source_.batch_size > 0) more.body.add("batchSize", source_.batch_size);
      const Document reply = run(more);
      check_ok(reply);
      take_batch(reply["cursor"], "nextBatch");
    }
    Document document = (*next_).as_document();
    ++next_;
    return document;
  }

 private:
  Command new_command() const {
    return {.database = database_, .kind = Command::Kind::Other, .uses_cursor = true, .server = source_.server};
  }

  Document run(Command& command) const {
    return source_.session ? source_.session->run_exactly(command, source_.serial) : source_.backend->run(command);
  }

  void take_batch(const Value& cursor, std::string_view field) {
    id_ = cursor["id"].as_int64();
    batch_ = cursor[field].as_array();
    next_ = batch_.begin();
    if (id_ == 0) source_.session.reset();  // A remote session holds a connection.
  }

  Source source_;
  std::string database_;
  std::string collection_;
  std::int64_t id_ = 0;
  Array batch_;
  Iterator<Value> next_;
};

Call& Call::option(std::string_view name, const Document& value) {
  if (!value.empty()) body().add(name, Access::view(value));
  return *this;
}

Call& Call::option(std::string_view name, const Array& value) {
  if (!value.empty()) body().add(name, Access::view(value));
  return *this;
}

Call& Call::option(std::string_view name, const Value& value) {
  body().add(name, Access::view(value));
  return *this;
}

Call& Call::option(std::string_view name, std::int64_t value) {
  if (value != 0) body().add(name, value);
  return *this;
}

Call& Call::option(std::string_view name, bool value) {
  if (value) body().add(name, value);
  return *this;
}

Document Call::run_in(SessionState* session) {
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

Document Call::run(Scope scope) {
  serial_ = Access::serial(scope);
  return run_in(Access::session(scope).get());
}

Document Call::write(Scope scope) {
  Document reply = run(scope);
  check_written(reply);
  return reply;
}

Cursor Call::open_cursor(Scope scope, std::int64_t batch_size) {
  std::shared_ptr<SessionState> session = Access::session(scope);
  if (!session && target_.backend->cursors_need_sessions()) session = std::make_shared<SessionState>(target_.backend);
  serial_ = Access::serial(scope);
  command_.uses_cursor = true;
  const Document reply = run_in(session.get());
  check_written(reply);
  return CursorState::open({.backend = target_.backend,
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

}  // namespace detail

Cursor::Cursor(std::unique_ptr<detail::CursorState> state) : state_(std::move(state)) {}
Cursor::Cursor(Cursor&&) noexcept = default;
Cursor& Cursor::operator=(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

std::optional<Document> Cursor::next() { return state_ ? state_->next() : std::nullopt; }

std::vector<Document> Cursor::to_vector() {
  std::vector<Document> documents;
  while (std::optional<Document> document = next()) documents.push_back(*std::move(document));
  return documents;
}

}  // namespace sheaf
