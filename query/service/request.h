#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/base/interrupt.h"
#include "engine/bson/builder.h"
#include "sheaf/error.h"

// The one way into Sheaf: the server and the library both hand their commands to run_command().
namespace sheaf::query {

class Instance;
class Peer;

// Valid BSON that outlives the call.
struct Request {
  // An array field of the command, sent beside it so that it may exceed the size of a document.
  struct Sequence {
    std::string_view name;
    std::vector<bson::DocumentView> documents;
  };

  bson::DocumentView command;  // Its first field names it, and `$db` its database.
  std::span<const Sequence> sequences;
  Caller caller = Caller::None;
  const Peer* peer = nullptr;  // Null for the program that embeds Sheaf.
};

inline constexpr std::size_t max_write_batch = 100'000;

// Resets `reply` and fills it in, leaving it to be finished. A failure is a reply too, with `ok: 0`.
void run_command(Instance& instance, const Request& request, bson::Builder& reply);

// The reply of a command that failed.
void add_failure(const Error& error, bson::Builder& reply);

}  // namespace sheaf::query
