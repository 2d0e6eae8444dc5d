#pragma once

#include "query/service/command.h"
#include "query/service/operation.h"

// The fields that any command may have beside its own. Each function throws if they are wrong for the command.
namespace sheaf::query {

// What a request says about its transaction or retryable write.
struct SessionFields {
  std::optional<std::int64_t> number;
  bool in_transaction = false;
  bool starts_transaction = false;
};

// Reads the session's fields, and sets the operation's session id.
SessionFields read_session_fields(Operation& operation);

// Reads the time limit, the concerns and the API version into the operation.
void read_common_options(Operation& operation, const Command& command, const SessionFields& fields);

}  // namespace sheaf::query
