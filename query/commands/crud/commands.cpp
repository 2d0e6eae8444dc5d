#include "query/commands/crud/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;

constexpr unsigned query = Reads | InTransaction;
constexpr unsigned write = Writes | Retryable | InTransaction;

constexpr Command commands[] = {
    {"aggregate", run_aggregate, by_target, query | Writes, explain_aggregate},
    {"bulkWrite", run_bulk_write, by_target, write | AdminOnly},
    {"count", run_count, Action::Find, Reads | OldStyleName, explain_count},
    {"delete", run_delete, Action::Remove, write, explain_delete},
    {"distinct", run_distinct, Action::Find, query | OldStyleName, explain_distinct},
    {"explain", run_explain, by_target, OnlyReplies},
    {"find", run_find, Action::Find, query, explain_find},
    {"findAndModify", run_find_and_modify, Action::Find, write, explain_find_and_modify},
    {"findandmodify", run_find_and_modify, Action::Find, write, explain_find_and_modify},
    {"getMore", run_get_more, by_target, query},
    {"insert", run_insert, Action::Insert, write},
    {"killCursors", run_kill_cursors, by_target, InTransaction | NeverFirst},
    {"update", run_update, Action::Update, write, explain_update},
};

}  // namespace

std::span<const Command> crud_commands() { return commands; }

}  // namespace sheaf::query
