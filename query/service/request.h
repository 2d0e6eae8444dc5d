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

// One command to run. Its BSON must be valid, and outlive the call.
struct Request {
  // An array field of the command, sent beside it so that it may exceed the size of a document.
  struct Sequence {
    std::string_view name;
    std::vector<bson::DocumentView> documents;
  };

  bson::DocumentView command;  // The first field names the command, and `$db` its database.
  std::span<const Sequence> sequences;
  Caller caller = Caller::None;
  const Peer* peer = nullptr;  // Null for the program that embeds Sheaf.
};

inline constexpr std::size_t max_write_batch = 100'000;

// Writes the reply of a command that failed.
void add_failure(const Error& error, bson::Builder& reply);

}  // namespace sheaf::query
