#include "query/commands/crud/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;
using enum Privilege;

constexpr unsigned query = Reads | InTransaction;
constexpr unsigned write = Writes | Retryable | InTransaction;

constexpr Command commands[] = {
    {"aggregate", run_aggregate, by_target, query | Writes, explain_aggregate},
    {"bulkWrite", run_bulk_write, by_target, write | AdminOnly},
    {"count", run_count, Read, Reads, explain_count},
    {"delete", run_delete, Write, write, explain_delete},
    {"distinct", run_distinct, Read, query, explain_distinct},
    {"explain", run_explain, by_target, OnlyReplies},
    {"find", run_find, Read, query, explain_find},
    {"findAndModify", run_find_and_modify, Write, write, explain_find_and_modify},
    {"findandmodify", run_find_and_modify, Write, write, explain_find_and_modify},
    {"getMore", run_get_more, by_target, InTransaction | OnlyReplies},
    {"insert", run_insert, Write, write},
    {"killCursors", run_kill_cursors, by_target, InTransaction | NeverFirst},
    {"update", run_update, Write, write, explain_update},
};

}  // namespace

std::span<const Command> crud_commands() { return commands; }

}  // namespace sheaf::query
