#pragma once

#include "query/service/command.h"
#include "query/service/request.h"

namespace sheaf::query {

// Takes a command through all that commands share: its checks, its session and its write concern.
void dispatch(Instance& instance, const Request& request, CommandFinder& find_command, bson::Builder& reply);

}  // namespace sheaf::query
