#include "query/command/commands.h"

#include <algorithm>

#include "engine/fail.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;

constexpr unsigned query = Reads | InTransaction;
constexpr unsigned write = Writes | Retryable | InTransaction;
constexpr unsigned transaction_end = Writes | InTransaction | EndsTransaction | AdminOnly;

constexpr Command commands[] = {
    {"abortTransaction", run_abort_transaction, transaction_end},
    {"aggregate", run_aggregate, query | Writes, explain_aggregate},
    {"buildInfo", run_build_info},
    {"buildinfo", run_build_info},
    {"bulkWrite", run_bulk_write, write | AdminOnly},
    {"collMod", run_coll_mod, Writes},
    {"collStats", run_coll_stats},
    {"commitTransaction", run_commit_transaction, transaction_end},
    {"contention", run_contention},
    {"count", run_count, Reads, explain_count},
    {"create", run_create, Writes | InTransaction},
    {"createIndexes", run_create_indexes, Writes | InTransaction},
    {"currentOp", run_current_op, AdminOnly},
    {"dbStats", run_db_stats},
    {"dbstats", run_db_stats},
    {"delete", run_delete, write, explain_delete},
    {"deleteIndexes", run_drop_indexes, Writes},
    {"distinct", run_distinct, query, explain_distinct},
    {"drop", run_drop, Writes},
    {"dropDatabase", run_drop_database, Writes},
    {"dropIndexes", run_drop_indexes, Writes},
    {"endSessions", run_end_sessions},
    {"explain", run_explain},
    {"find", run_find, query, explain_find},
    {"findAndModify", run_find_and_modify, write, explain_find_and_modify},
    {"findandmodify", run_find_and_modify, write, explain_find_and_modify},
    {"getMore", run_get_more, InTransaction},
    {"getParameter", run_get_parameter, AdminOnly},
    {"insert", run_insert, write},
    {"killAllSessions", run_kill_all_sessions},
    {"killCursors", run_kill_cursors, InTransaction},
    {"killOp", run_kill_op, AdminOnly},
    {"killSessions", run_kill_sessions},
    {"listCollections", run_list_collections},
    {"listCommands", run_list_commands},
    {"listDatabases", run_list_databases, AdminOnly},
    {"listIndexes", run_list_indexes},
    {"ping", run_ping},
    {"refreshSessions", run_refresh_sessions},
    {"renameCollection", run_rename_collection, Writes | AdminOnly},
    {"serverStatus", run_server_status},
    {"setParameter", run_set_parameter, AdminOnly},
    {"startSession", run_start_session},
    {"update", run_update, write, explain_update},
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
