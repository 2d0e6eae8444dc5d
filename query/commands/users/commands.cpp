#include "query/commands/users/commands.h"

namespace sheaf::query {
namespace {

using enum Command::Trait;

constexpr Action first_user_or_by_target = Action::None;

constexpr Command commands[] = {
    {"connectionStatus", run_connection_status, Action::None},
    {"createRole", run_create_role, Action::CreateRole, Writes},
    {"createUser", run_create_user, first_user_or_by_target, Writes},
    {"dropAllRolesFromDatabase", run_drop_all_roles, Action::DropRole, Writes},
    {"dropAllUsersFromDatabase", run_drop_all_users, Action::DropUser, Writes},
    {"dropRole", run_drop_role, Action::DropRole, Writes},
    {"dropUser", run_drop_user, Action::DropUser, Writes},
    {"grantPrivilegesToRole", run_grant_privileges_to_role, by_target, Writes},
    {"grantRolesToRole", run_grant_roles_to_role, by_target, Writes},
    {"grantRolesToUser", run_grant_roles_to_user, by_target, Writes},
    {"revokePrivilegesFromRole", run_revoke_privileges_from_role, by_target, Writes},
    {"revokeRolesFromRole", run_revoke_roles_from_role, by_target, Writes},
    {"revokeRolesFromUser", run_revoke_roles_from_user, by_target, Writes},
    {"rolesInfo", run_roles_info, by_target},
    {"updateRole", run_update_role, Action::RevokeRole, Writes},
    {"updateUser", run_update_user, by_target, Writes},
    {"usersInfo", run_users_info, by_target},
};

}  // namespace

std::span<const Command> users_commands() { return commands; }

}  // namespace sheaf::query
