#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> diagnostics_commands();

// administration.cpp
CommandFunction run_ping, run_build_info, run_list_commands, run_get_parameter, run_set_parameter;

// current_operations.cpp
CommandFunction run_current_op, run_kill_op;

// deployment.cpp
CommandFunction run_backup, run_get_cmd_line_opts, run_get_log, run_host_info, run_repl_set_get_status,
    run_repl_set_initiate;

// status.cpp
CommandFunction run_server_status, run_contention;

}  // namespace sheaf::query
