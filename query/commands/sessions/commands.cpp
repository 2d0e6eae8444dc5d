#include "query/commands/sessions/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;
using enum Privilege;

constexpr unsigned transaction_end = Writes | InTransaction | EndsTransaction | AdminOnly;

constexpr Command commands[] = {
    {"abortTransaction", run_abort_transaction, Login, transaction_end},
    {"commitTransaction", run_commit_transaction, Login, transaction_end},
    {"endSessions", run_end_sessions, Login},
    {"killAllSessions", run_kill_all_sessions, Operate},
    {"killSessions", run_kill_sessions, Login},
    {"refreshSessions", run_refresh_sessions, Login},
    {"startSession", run_start_session, Login},
};

}  // namespace

std::span<const Command> sessions_commands() { return commands; }

}  // namespace sheaf::query
