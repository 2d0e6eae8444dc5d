#include "query/commands/ddl/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;

constexpr Command commands[] = {
    {"cloneCollectionAsCapped", run_clone_collection_as_capped, Action::Find, Writes},
    {"collMod", run_coll_mod, Action::CollMod, Writes},
    {"collStats", run_coll_stats, Action::CollStats},
    {"collstats", run_coll_stats, Action::CollStats},
    {"compact", run_compact, Action::Compact},
    {"compactStore", run_compact_store, Action::AnyAction, AdminOnly},
    {"convertToCapped", run_convert_to_capped, Action::ConvertToCapped, Writes | OldStyleName},
    {"create", run_create, by_target, Writes | InTransaction},
    {"createIndexes", run_create_indexes, Action::CreateIndex, Writes | InTransaction},
    {"dataSize", run_data_size, by_target, OnlyReplies},
    {"datasize", run_data_size, by_target, OnlyReplies},
    {"dbHash", run_db_hash, Action::DbHash, Reads},
    {"dbStats", run_db_stats, Action::DbStats},
    {"dbhash", run_db_hash, Action::DbHash, Reads},
    {"dbstats", run_db_stats, Action::DbStats},
    {"deleteIndexes", run_drop_indexes, Action::DropIndex, Writes},
    {"drop", run_drop, Action::DropCollection, Writes},
    {"dropDatabase", run_drop_database, Action::DropDatabase, Writes},
    {"dropIndexes", run_drop_indexes, Action::DropIndex, Writes},
    {"filemd5", run_file_md5, by_target, OnlyReplies},
    {"listCollections", run_list_collections, by_target},
    {"listDatabases", run_list_databases, by_target, AdminOnly},
    {"listIndexes", run_list_indexes, Action::ListIndexes},
    {"planCacheClear", run_plan_cache_clear, Action::PlanCacheWrite, OldStyleName},
    {"planCacheClearFilters", run_plan_cache_clear, Action::PlanCacheIndexFilter, OldStyleName},
    {"planCacheListFilters", run_plan_cache_list_filters, Action::PlanCacheIndexFilter, OldStyleName},
    {"renameCollection", run_rename_collection, by_target, Writes | AdminOnly},
    {"validate", run_validate, Action::Validate, OnlyReplies | OldStyleName},
};

}  // namespace

std::span<const Command> ddl_commands() { return commands; }

}  // namespace sheaf::query
