#include "query/commands/diagnostics/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;

constexpr unsigned of_replica_set = AdminOnly | BeforeFirstUser;

constexpr Command commands[] = {
    {"backup", run_backup, Action::AnyAction, AdminOnly},
    {"buildInfo", run_build_info, Action::None},
    {"buildinfo", run_build_info, Action::None},
    {"contention", run_contention, Action::ServerStatus},
    {"currentOp", run_current_op, by_target, AdminOnly},
    {"fsync", run_fsync, Action::Fsync, AdminOnly},
    {"fsyncUnlock", run_fsync_unlock, Action::Unlock, AdminOnly},
    {"getCmdLineOpts", run_get_cmd_line_opts, Action::GetCmdLineOpts, AdminOnly},
    {"getDefaultRWConcern", run_get_default_concerns, Action::GetDefaultRWConcern, AdminOnly},
    {"getLog", run_get_log, Action::GetLog, AdminOnly},
    {"getParameter", run_get_parameter, Action::GetParameter, AdminOnly},
    {"hello", run_hello, Action::None},
    {"hostInfo", run_host_info, Action::HostInfo},
    {"isMaster", run_hello, Action::None},
    {"ismaster", run_hello, Action::None},
    {"killOp", run_kill_op, by_target, AdminOnly},
    {"listCommands", run_list_commands, Action::None},
    {"logRotate", run_log_rotate, Action::LogRotate, AdminOnly},
    {"ping", run_ping, Action::None},
    {"profile", run_profile, Action::EnableProfiler},
    {"replSetGetConfig", run_repl_set_get_config, Action::ReplSetGetConfig, of_replica_set},
    {"replSetGetStatus", run_repl_set_get_status, Action::ReplSetGetStatus, of_replica_set},
    {"replSetInitiate", run_repl_set_initiate, Action::ReplSetConfigure, of_replica_set},
    {"replSetReconfig", run_repl_set_reconfig, Action::ReplSetConfigure, of_replica_set},
    {"serverStatus", run_server_status, Action::ServerStatus},
    {"setDefaultRWConcern", run_set_default_concerns, Action::SetDefaultRWConcern, AdminOnly | Writes},
    {"setFeatureCompatibilityVersion", run_set_feature_compatibility_version, Action::SetFeatureCompatibilityVersion,
     AdminOnly | Writes},
    {"setParameter", run_set_parameter, Action::SetParameter, AdminOnly},
    {"shutdown", run_shutdown, Action::Shutdown, AdminOnly},
    {"top", run_top, Action::Top, AdminOnly},
    {"whatsmyuri", run_whats_my_uri, Action::None},
};

}  // namespace

std::span<const Command> diagnostics_commands() { return commands; }

}  // namespace sheaf::query
