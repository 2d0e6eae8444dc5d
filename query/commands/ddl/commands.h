#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> ddl_commands();

// capped.cpp
CommandFunction run_convert_to_capped, run_clone_collection_as_capped;

// coll_mod.cpp
CommandFunction run_coll_mod;

// collections.cpp
CommandFunction run_create, run_drop, run_drop_database, run_rename_collection;

// compact.cpp
CommandFunction run_compact, run_compact_store;

// digests.cpp
CommandFunction run_data_size, run_db_hash, run_file_md5;

// indexes.cpp
CommandFunction run_create_indexes, run_drop_indexes, run_list_indexes;

// listings.cpp
CommandFunction run_list_collections, run_list_databases, run_coll_stats, run_db_stats;

// plan_cache.cpp
CommandFunction run_plan_cache_clear, run_plan_cache_list_filters;

// validate.cpp
CommandFunction run_validate;

}  // namespace sheaf::query
