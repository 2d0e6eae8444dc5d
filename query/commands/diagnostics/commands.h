#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> diagnostics_commands();

// administration.cpp
CommandFunction run_ping, run_hello, run_build_info, run_list_commands, run_get_parameter, run_set_parameter,
    run_set_feature_compatibility_version;

// current_operations.cpp
CommandFunction run_current_op, run_kill_op;

// default_concerns.cpp
CommandFunction run_get_default_concerns, run_set_default_concerns;

// deployment.cpp
CommandFunction run_backup, run_fsync, run_fsync_unlock, run_get_cmd_line_opts, run_get_log, run_host_info,
    run_log_rotate, run_shutdown, run_whats_my_uri;

// profile.cpp
CommandFunction run_profile;

// replica_set.cpp
CommandFunction run_repl_set_get_config, run_repl_set_get_status, run_repl_set_initiate, run_repl_set_reconfig;

// status.cpp
CommandFunction run_server_status, run_contention, run_top;

}  // namespace sheaf::query
