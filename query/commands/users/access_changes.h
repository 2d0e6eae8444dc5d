#pragma once

#include <functional>

#include "query/service/auth/role.h"

// What the commands that change users and those that change roles share.
namespace sheaf::query {

struct Operation;
class Arguments;

// The name of the user or role in the command's first field.
std::string_view read_subject_name(const Operation& operation);

// The field `roles`, which must name at least one. Requires `action` on the database of each.
std::vector<RoleName> read_roles_to_move(Operation& operation, Action action);
void require_on_each(Operation& operation, Action action, const std::vector<RoleName>& roles);
void require_existing(txn::Transaction& transaction, const std::vector<RoleName>& roles);

void refuse_restrictions(Arguments& arguments);

// These changes take turns, so that only one user can be the first, and no role is given while it is being dropped.
void change_access(Operation& operation, const std::function<void(txn::Transaction&)>& change);

}  // namespace sheaf::query
