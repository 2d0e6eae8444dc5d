#include "query/commands/commands.h"

#include <algorithm>

#include "engine/base/fail.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;
using enum Privilege;

// These find what they need only in their arguments, and require it through Operation::rights.
constexpr Privilege by_target = Login;
constexpr Privilege first_user_or_by_target = None;

constexpr unsigned query = Reads | InTransaction;
constexpr unsigned write = Writes | Retryable | InTransaction;
constexpr unsigned transaction_end = Writes | InTransaction | EndsTransaction | AdminOnly;

constexpr Command commands[] = {
    {"abortTransaction", run_abort_transaction, Login, transaction_end},
    {"aggregate", run_aggregate, by_target, query | Writes, explain_aggregate},
    {"backup", run_backup, Operate, AdminOnly},
    {"buildInfo", run_build_info, None},
    {"buildinfo", run_build_info, None},
    {"bulkWrite", run_bulk_write, by_target, write | AdminOnly},
    {"collMod", run_coll_mod, Administer, Writes},
    {"collStats", run_coll_stats, Describe},
    {"commitTransaction", run_commit_transaction, Login, transaction_end},
    {"compact", run_compact, Administer},
    {"compactStore", run_compact_store, Operate, AdminOnly},
    {"connectionStatus", run_connection_status, None},
    {"contention", run_contention, Monitor},
    {"count", run_count, Read, Reads, explain_count},
    {"create", run_create, Define, Writes | InTransaction},
    {"createIndexes", run_create_indexes, Define, Writes | InTransaction},
    {"createUser", run_create_user, first_user_or_by_target, Writes},
    {"currentOp", run_current_op, by_target, AdminOnly},
    {"dbStats", run_db_stats, Describe},
    {"dbstats", run_db_stats, Describe},
    {"delete", run_delete, Write, write, explain_delete},
    {"deleteIndexes", run_drop_indexes, Define, Writes},
    {"distinct", run_distinct, Read, query, explain_distinct},
    {"drop", run_drop, Define, Writes},
    {"dropAllUsersFromDatabase", run_drop_all_users, ManageUsers, Writes},
    {"dropDatabase", run_drop_database, Administer, Writes},
    {"dropIndexes", run_drop_indexes, Define, Writes},
    {"dropUser", run_drop_user, ManageUsers, Writes},
    {"endSessions", run_end_sessions, Login},
    {"explain", run_explain, by_target},
    {"find", run_find, Read, query, explain_find},
    {"findAndModify", run_find_and_modify, Write, write, explain_find_and_modify},
    {"findandmodify", run_find_and_modify, Write, write, explain_find_and_modify},
    {"getCmdLineOpts", run_get_cmd_line_opts, Monitor, AdminOnly},
    {"getLog", run_get_log, Monitor, AdminOnly},
    {"getMore", run_get_more, by_target, InTransaction},
    {"getParameter", run_get_parameter, Monitor, AdminOnly},
    {"grantRolesToUser", run_grant_roles_to_user, by_target, Writes},
    {"hostInfo", run_host_info, Monitor},
    {"insert", run_insert, Write, write},
    {"killAllSessions", run_kill_all_sessions, Operate},
    {"killCursors", run_kill_cursors, by_target, InTransaction},
    {"killOp", run_kill_op, by_target, AdminOnly},
    {"killSessions", run_kill_sessions, Login},
    {"listCollections", run_list_collections, Describe},
    {"listCommands", run_list_commands, None},
    {"listDatabases", run_list_databases, by_target, AdminOnly},
    {"listIndexes", run_list_indexes, Describe},
    {"ping", run_ping, None},
    {"refreshSessions", run_refresh_sessions, Login},
    {"renameCollection", run_rename_collection, by_target, Writes | AdminOnly},
    {"replSetGetStatus", run_repl_set_get_status, Monitor, AdminOnly},
    {"replSetInitiate", run_repl_set_initiate, Operate, AdminOnly},
    {"revokeRolesFromUser", run_revoke_roles_from_user, by_target, Writes},
    {"rolesInfo", run_roles_info, Login},
    {"serverStatus", run_server_status, Monitor},
    {"setParameter", run_set_parameter, Operate, AdminOnly},
    {"startSession", run_start_session, Login},
    {"update", run_update, Write, write, explain_update},
    {"updateUser", run_update_user, ManageUsers, Writes},
    {"usersInfo", run_users_info, by_target},
    {"validate", run_validate, Administer},
};
static_assert(std::ranges::is_sorted(commands, {}, &Command::name));

}  // namespace

std::span<const Command> all_commands() { return commands; }

const Command& find_command(std::string_view name) {
  const Command* found = std::ranges::lower_bound(commands, name, {}, &Command::name);
  if (found == std::end(commands) || found->name != name) {
    fail(ErrorCode::CommandNotFound, "Sheaf has no command '{}'", name);
  }
  return *found;
}

}  // namespace sheaf::query
