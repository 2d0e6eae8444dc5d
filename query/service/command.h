#pragma once

#include <string_view>

#include "engine/bson/builder.h"
#include "query/service/auth/privilege.h"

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
    NeverFirst = 1 << 6,   // Cannot start a transaction.
    OnlyReplies = 1 << 7,  // Has no effect but its reply, though it takes no read concern.
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;
  CommandFunction* run;
  Privilege privilege;  // On the database that it is sent to.
  unsigned traits = 0;
  ExplainFunction* explain = nullptr;
};

// For a command that finds what it needs only in its arguments, and requires that through Operation::rights.
inline constexpr Privilege by_target = Privilege::Login;

// Gives the row for a name, or throws CommandNotFound.
using CommandFinder = const Command&(std::string_view name);

}  // namespace sheaf::query
