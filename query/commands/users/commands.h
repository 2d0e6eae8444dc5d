#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> users_commands();

// roles.cpp
CommandFunction run_create_role, run_update_role, run_grant_privileges_to_role, run_revoke_privileges_from_role,
    run_grant_roles_to_role, run_revoke_roles_from_role, run_drop_role, run_drop_all_roles;

// user_listings.cpp
CommandFunction run_users_info, run_roles_info, run_connection_status;

// users.cpp
CommandFunction run_create_user, run_update_user, run_grant_roles_to_user, run_revoke_roles_from_user, run_drop_user,
    run_drop_all_users;

}  // namespace sheaf::query
