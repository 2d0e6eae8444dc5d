#pragma once

#include "query/service/auth/role.h"

// MongoDB's built-in roles, with those of their actions that Sheaf has a use for.
namespace sheaf::query {

std::optional<Role> find_built_in_role(const RoleName& name);
std::vector<Role> built_in_roles_on(std::string_view database);

// Whether Sheaf had the role before storage::Format::Administration.
bool is_original_role(const RoleName& name);

}  // namespace sheaf::query
