#pragma once

#include <optional>

#include "query/exec/modify/write_context.h"
#include "query/lang/common/arguments.h"
#include "query/service/auth/rights.h"
#include "query/service/command.h"
#include "query/service/concerns.h"
#include "query/service/instance.h"
#include "query/service/request.h"

namespace sheaf::query {

// One command on its way through. The dispatcher reads what all commands share; the command's own function reads the
// rest of `arguments`, and calls finish() on them before it changes anything.
struct Operation {
  Operation(Instance& instance, const Request& request);
  ~Operation() { activity.unlist(); }

  // Makes `given` the command whose fields are read, as `explain` does with the command inside it.
  void read_command(bson::DocumentView given);

  // Throws Unauthorized unless the user may do what the command's row states.
  void authorize(const Command& found);

  // Throws unless the first field has a value. For the commands whose first field is more than their name.
  void require_subject() const;

  const Peer& require_peer() const;  // For a command that needs a server.

  // The collection that the command's first field names.
  Namespace target() const;

  // For the commands that create something, which MongoDB allows only in a transaction with no read concern level.
  void check_may_create() const;

  // A required array of documents, from the command or from a sequence beside it.
  std::vector<bson::DocumentView> documents(std::string_view field);

  // The open transaction, or else a new snapshot that meets the read concern.
  std::shared_ptr<txn::Transaction> reader() const;
  WriteContext writer();
  void check_may_write() const;    // writer() does so too.
  QuerySettings query_settings();  // With this request's trace.

  // Throws unless the document is an `lsid`. The session is the user's own, whoever else has the same UUID.
  txn::SessionId parse_session_id(bson::ValueView lsid) const;

  // A cursor that has no query yet, with a reader() of its own.
  std::unique_ptr<Cursor> new_cursor(std::string cursor_name);

  Instance& instance;
  bson::DocumentView command;
  std::string_view name;
  const Command* row = nullptr;  // Set once the user is authorized.
  bson::ValueView subject;       // The value of the first field.
  std::string_view database;
  Arguments arguments;
  std::span<const Request::Sequence> sequences;
  const Peer* peer;
  Rights rights;

  Activity activity;
  Interrupt interrupt;
  RequestTrace trace;
  std::optional<std::int64_t> time_limit_ms;
  ReadConcern read_concern;
  WriteConcern write_concern;

  std::optional<txn::SessionId> session_id;
  txn::Session* session = nullptr;  // Checked out, if the request has a transaction number.
  bool in_transaction = false;      // If not, a session means a retryable write.

  bool only_reads = false;   // Set by a command that could have written, to skip the wait for the disk.
  bool awaits_data = false;  // It is slow by design.
  // The command's error, or its first write error, which aborts a transaction although the reply is `ok`.
  std::optional<ErrorCode> failure;
};

}  // namespace sheaf::query
