#include "query/commands/sessions/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;

constexpr unsigned transaction_end = Writes | InTransaction | EndsTransaction | AdminOnly;

constexpr Command commands[] = {
    {"abortTransaction", run_abort_transaction, Action::Login, transaction_end},
    {"commitTransaction", run_commit_transaction, Action::Login, transaction_end},
    {"endSessions", run_end_sessions, Action::Login},
    {"killAllSessions", run_kill_all_sessions, Action::KillAnySession},
    {"killSessions", run_kill_sessions, Action::Login},
    {"refreshSessions", run_refresh_sessions, Action::Login},
    {"startSession", run_start_session, Action::Login},
};

}  // namespace

std::span<const Command> sessions_commands() { return commands; }

}  // namespace sheaf::query
