#include "query/commands/ddl/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;
using enum Privilege;

constexpr Command commands[] = {
    {"collMod", run_coll_mod, Administer, Writes},
    {"collStats", run_coll_stats, Describe},
    {"compact", run_compact, Administer},
    {"compactStore", run_compact_store, Operate, AdminOnly},
    {"create", run_create, Define, Writes | InTransaction},
    {"createIndexes", run_create_indexes, Define, Writes | InTransaction},
    {"dbStats", run_db_stats, Describe},
    {"dbstats", run_db_stats, Describe},
    {"deleteIndexes", run_drop_indexes, Define, Writes},
    {"drop", run_drop, Define, Writes},
    {"dropDatabase", run_drop_database, Administer, Writes},
    {"dropIndexes", run_drop_indexes, Define, Writes},
    {"listCollections", run_list_collections, Describe},
    {"listDatabases", run_list_databases, by_target, AdminOnly},
    {"listIndexes", run_list_indexes, Describe},
    {"renameCollection", run_rename_collection, by_target, Writes | AdminOnly},
    {"validate", run_validate, Administer, OnlyReplies},
};

}  // namespace

std::span<const Command> ddl_commands() { return commands; }

}  // namespace sheaf::query
