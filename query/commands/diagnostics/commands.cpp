#include "query/commands/diagnostics/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;
using enum Privilege;

constexpr Command commands[] = {
    {"backup", run_backup, Operate, AdminOnly},
    {"buildInfo", run_build_info, None},
    {"buildinfo", run_build_info, None},
    {"contention", run_contention, Monitor},
    {"currentOp", run_current_op, by_target, AdminOnly},
    {"getCmdLineOpts", run_get_cmd_line_opts, Monitor, AdminOnly},
    {"getLog", run_get_log, Monitor, AdminOnly},
    {"getParameter", run_get_parameter, Monitor, AdminOnly},
    {"hostInfo", run_host_info, Monitor},
    {"killOp", run_kill_op, by_target, AdminOnly},
    {"listCommands", run_list_commands, None},
    {"ping", run_ping, None},
    {"replSetGetStatus", run_repl_set_get_status, Monitor, AdminOnly},
    {"replSetInitiate", run_repl_set_initiate, Operate, AdminOnly},
    {"serverStatus", run_server_status, Monitor},
    {"setParameter", run_set_parameter, Operate, AdminOnly},
};

}  // namespace

std::span<const Command> diagnostics_commands() { return commands; }

}  // namespace sheaf::query
