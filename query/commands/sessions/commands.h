#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> sessions_commands();

// sessions.cpp
CommandFunction run_commit_transaction, run_abort_transaction, run_start_session, run_refresh_sessions,
    run_end_sessions, run_kill_sessions, run_kill_all_sessions;

}  // namespace sheaf::query
