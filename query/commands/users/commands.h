#pragma once

#include <span>

#include "query/service/command.h"

namespace sheaf::query {

// This folder's rows of the command table.
std::span<const Command> users_commands();

// user_listings.cpp
CommandFunction run_users_info, run_roles_info, run_connection_status;

// users.cpp
CommandFunction run_create_user, run_update_user, run_grant_roles_to_user, run_revoke_roles_from_user, run_drop_user,
    run_drop_all_users;

}  // namespace sheaf::query
