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
class CommandCall {
 public:
  CommandCall(const Target& target, BackendCommand::Kind kind)
      : target_(target), command_{.database = target.database, .kind = kind} {}
  // Starts a command whose first field names the collection.
  CommandCall(const Target& target, BackendCommand::Kind kind, std::string_view name) : CommandCall(target, kind) {
    body().add(name, target.collection);
  }

  bson::Builder& body() { return command_.body; }

  // Each overload adds a field, unless the option has its default: empty, missing, zero or false.
  CommandCall& option(std::string_view name, const Document& value);
  CommandCall& option(std::string_view name, const Array& value);
  CommandCall& option(std::string_view name, const Value& value);
  CommandCall& option(std::string_view name, std::int64_t value);
  CommandCall& option(std::string_view name, bool value);

  // Each way to run the command throws if the reply has `ok: 0`. write() also throws a write error.
  Document run(Scope scope);
  Document write(Scope scope);
  Cursor open_cursor(Scope scope, std::int64_t batch_size = 0);
  std::unique_ptr<CursorState> open_cursor_state(Scope scope, std::int64_t batch_size);

  bool ran_in_transaction() const { return serial_ != 0; }

 private:
  Document run_in(SessionState* session);

  const Target& target_;
  BackendCommand command_;
  std::uint64_t serial_ = 0;
};

// The first document of a reply's first batch.
std::optional<Document> first_result(const Document& reply);

// Both throw unless their argument is of that kind. The store would take a change for a replacement or the reverse, and
// lose data.
bson::ValueView as_change(const Value& change);
bson::ValueView as_replacement(const Document& replacement);

}  // namespace sheaf::detail
