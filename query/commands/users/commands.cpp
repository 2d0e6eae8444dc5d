#include "query/commands/users/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;
using enum Privilege;

constexpr Privilege first_user_or_by_target = None;

constexpr Command commands[] = {
    {"connectionStatus", run_connection_status, None},
    {"createUser", run_create_user, first_user_or_by_target, Writes},
    {"dropAllUsersFromDatabase", run_drop_all_users, ManageUsers, Writes},
    {"dropUser", run_drop_user, ManageUsers, Writes},
    {"grantRolesToUser", run_grant_roles_to_user, by_target, Writes},
    {"revokeRolesFromUser", run_revoke_roles_from_user, by_target, Writes},
    {"rolesInfo", run_roles_info, Login},
    {"updateUser", run_update_user, ManageUsers, Writes},
    {"usersInfo", run_users_info, by_target},
};

}  // namespace

std::span<const Command> users_commands() { return commands; }

}  // namespace sheaf::query
