#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> ddl_commands();

// collections.cpp
CommandFunction run_create, run_coll_mod, run_drop, run_drop_database, run_rename_collection;

// compact.cpp
CommandFunction run_compact, run_compact_store;

// indexes.cpp
CommandFunction run_create_indexes, run_drop_indexes, run_list_indexes;

// listings.cpp
CommandFunction run_list_collections, run_list_databases, run_coll_stats, run_db_stats;

// validate.cpp
CommandFunction run_validate;

}  // namespace sheaf::query
