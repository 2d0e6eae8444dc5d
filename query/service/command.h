#pragma once

#include <string_view>

#include "engine/bson/builder.h"
#include "query/service/auth/action.h"

namespace sheaf::query {

struct Operation;

enum class Verbosity;

// Each adds its own fields to the reply, or throws. The dispatcher adds `ok`.
using CommandFunction = void(Operation& operation, bson::Builder& reply);
using ExplainFunction = void(Operation& operation, Verbosity verbosity, bson::Builder& reply);

struct Command {
  enum Trait : unsigned {
    Reads = 1 << 0,            // Takes any read concern.
    Writes = 1 << 1,           // Takes a write concern, and is durable by default.
    Retryable = 1 << 2,        // May have a txnNumber outside a transaction.
    InTransaction = 1 << 3,    // May run inside one.
    EndsTransaction = 1 << 4,  // Runs only inside one.
    AdminOnly = 1 << 5,
    NeverFirst = 1 << 6,       // Cannot start a transaction.
    OnlyReplies = 1 << 7,      // Has no effect but its reply, though it takes no read concern.
    BeforeFirstUser = 1 << 8,  // Needs no login from this machine while the store has no user.
    OldStyleName = 1 << 9,     // A first field that is no string gives InvalidNamespace, not TypeMismatch.
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;
  CommandFunction* run;
  Action action;  // On the collection that it names, the database that it is sent to, or the server.
  unsigned traits = 0;
  ExplainFunction* explain = nullptr;
};

// For a command that finds what it needs only in its arguments, and requires that through Operation::rights.
inline constexpr Action by_target = Action::Login;

// Gives the row for a name, or throws CommandNotFound.
using CommandFinder = const Command&(std::string_view name);

}  // namespace sheaf::query
