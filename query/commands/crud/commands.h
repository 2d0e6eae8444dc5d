#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> crud_commands();

// aggregate.cpp
CommandFunction run_aggregate;
ExplainFunction explain_aggregate;

// bulk_write.cpp
CommandFunction run_bulk_write;

// count.cpp
CommandFunction run_count, run_distinct;
ExplainFunction explain_count, explain_distinct;

// cursors.cpp
CommandFunction run_get_more, run_kill_cursors;

// explain.cpp
CommandFunction run_explain;

// find.cpp
CommandFunction run_find;
ExplainFunction explain_find;

// writes.cpp
CommandFunction run_insert, run_update, run_delete, run_find_and_modify;
ExplainFunction explain_update, explain_delete, explain_find_and_modify;

}  // namespace sheaf::query
