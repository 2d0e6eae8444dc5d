#pragma once

#include <span>

#include "query/service/command.h"
#include "query/service/request.h"

namespace sheaf::query {

// The one way in. It resets `reply` and fills it in, leaving it to be finished. A failure is a reply too, with `ok: 0`.
void run_command(Instance& instance, const Request& request, bson::Builder& reply);

std::span<const Command> all_commands();  // In order of name.
CommandFinder find_command;

}  // namespace sheaf::query
