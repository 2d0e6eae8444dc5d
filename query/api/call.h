#pragma once

#include "query/api/session_state.h"

namespace sheaf::detail {

// What a Database or a Collection names.
struct Target {
  std::shared_ptr<Backend> backend;
  std::string database;
  std::string collection;
  std::int32_t time_limit_ms = 0;
  std::string comment;
};

// One command, as it is put together and run.
class Call {
 public:
  Call(const Target& target, Command::Kind kind)
      : target_(target), command_{.database = target.database, .kind = kind} {}
  // Of a command whose first field names the collection.
  Call(const Target& target, Command::Kind kind, std::string_view name) : Call(target, kind) {
    body().add(name, target.collection);
  }

  bson::Builder& body() { return command_.body; }

  // Each adds a field, unless the option has its default: empty, missing, zero or false.
  Call& option(std::string_view name, const Document& value);
  Call& option(std::string_view name, const Array& value);
  Call& option(std::string_view name, const Value& value);
  Call& option(std::string_view name, std::int64_t value);
  Call& option(std::string_view name, bool value);

  // Each throws if the reply has `ok: 0`. write() also throws a write error.
  Document run(Scope scope);
  Document write(Scope scope);
  Cursor open_cursor(Scope scope, std::int64_t batch_size = 0);
  std::unique_ptr<CursorState> open_cursor_state(Scope scope, std::int64_t batch_size);

  bool ran_in_transaction() const { return serial_ != 0; }

 private:
  Document run_in(SessionState* session);

  const Target& target_;
  Command command_;
  std::uint64_t serial_ = 0;
};

// The first document of a reply's first batch.
std::optional<Document> first_result(const Document& reply);

// Each throws unless its argument is of that kind. The store would take one kind for the other, and lose data.
bson::ValueView as_change(const Value& change);
bson::ValueView as_replacement(const Document& replacement);

}  // namespace sheaf::detail
