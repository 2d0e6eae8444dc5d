#pragma once

#include <span>
#include <string_view>

#include "engine/bson/builder.h"
#include "query/service/auth/privilege.h"

namespace sheaf::query {

struct Operation;

enum class Verbosity { QueryPlanner, ExecutionStats };

// Each adds its own fields to the reply, or throws. The dispatcher adds `ok`.
using CommandFunction = void(Operation& operation, bson::Builder& reply);
using ExplainFunction = void(Operation& operation, Verbosity verbosity, bson::Builder& reply);

struct Command {
  enum Trait : unsigned {
    Reads = 1 << 0,            // Takes any read concern.
    Writes = 1 << 1,           // Takes a write concern, and is durable by default.
    Retryable = 1 << 2,        // May have a txnNumber outside a transaction.
    InTransaction = 1 << 3,    // May run inside one.
    EndsTransaction = 1 << 4,  // Runs only inside one.
    AdminOnly = 1 << 5,
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;
  CommandFunction* run;
  Privilege privilege;  // On the database that it is sent to.
  unsigned traits = 0;
  ExplainFunction* explain = nullptr;
};

std::span<const Command> all_commands();
const Command& find_command(std::string_view name);  // Throws CommandNotFound.

// find.cpp, count.cpp and cursors.cpp
CommandFunction run_find, run_count, run_distinct, run_get_more, run_kill_cursors;
ExplainFunction explain_find, explain_count, explain_distinct;

// aggregate.cpp
CommandFunction run_aggregate;
ExplainFunction explain_aggregate;

// writes.cpp and bulk_write.cpp
CommandFunction run_insert, run_update, run_delete, run_find_and_modify, run_bulk_write;
ExplainFunction explain_update, explain_delete, explain_find_and_modify;

// collections.cpp, indexes.cpp and listings.cpp
CommandFunction run_create, run_coll_mod, run_drop, run_drop_database, run_rename_collection;
CommandFunction run_create_indexes, run_drop_indexes, run_list_indexes;
CommandFunction run_list_collections, run_list_databases, run_coll_stats, run_db_stats;

// validate.cpp and compact.cpp
CommandFunction run_validate, run_compact, run_compact_store;

// sessions.cpp
CommandFunction run_commit_transaction, run_abort_transaction, run_start_session, run_refresh_sessions,
    run_end_sessions, run_kill_sessions, run_kill_all_sessions;

// status.cpp and current_operations.cpp
CommandFunction run_server_status, run_contention, run_current_op, run_kill_op;

// users.cpp and user_listings.cpp
CommandFunction run_create_user, run_update_user, run_grant_roles_to_user, run_revoke_roles_from_user, run_drop_user,
    run_drop_all_users;
CommandFunction run_users_info, run_roles_info, run_connection_status;

// deployment.cpp
CommandFunction run_backup, run_get_cmd_line_opts, run_get_log, run_host_info, run_repl_set_get_status,
    run_repl_set_initiate;

// explain.cpp and administration.cpp
CommandFunction run_explain, run_ping, run_build_info, run_list_commands, run_get_parameter, run_set_parameter;

}  // namespace sheaf::query
