// The commands that create, change and drop roles.

#include "engine/base/fail.h"
#include "query/commands/users/access_changes.h"
#include "query/commands/users/commands.h"
#include "query/service/auth/built_in_roles.h"
#include "query/service/auth/user.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

using bson::Builder;

RoleName read_role_name(const Operation& operation) {
  RoleName name{.name = std::string(read_subject_name(operation)), .database = std::string(operation.database)};
  if (find_built_in_role(name))
    fail(ErrorCode::BadValue, "'{}' is a built-in role, which cannot be changed", name.name);
  return name;
}

// Privileges beyond the role's own database need a role of admin, and the right to `action` on every database.
Privileges read_privileges(Operation& operation, bson::ArrayView given, Action action) {
  operation.rights.require(action, operation.database);
  Privileges privileges = Privileges::parse(given);
  if (privileges.are_confined_to(operation.database)) return privileges;
  if (operation.database != "admin")
    fail(ErrorCode::InvalidRoleModification, "only a role of admin can have privileges beyond its own database");
  operation.rights.require(action);
  return privileges;
}

Privileges read_privileges_to_move(Operation& operation, Action action) {
  const bson::ArrayView given = operation.arguments.required("privileges", &Arguments::array);
  Privileges privileges = read_privileges(operation, given, action);
  if (given.empty()) fail(ErrorCode::BadValue, "{} needs at least one privilege", operation.name);
  return privileges;
}

void store_role(txn::Transaction& transaction, const Role& role) {
  const auto is_foreign = [&](const RoleName& other) { return other.database != role.name.database; };
  if (role.name.database != "admin" && std::ranges::any_of(role.roles, is_foreign)) {
    fail(ErrorCode::InvalidRoleModification, "only a role of admin can include those of another database");
  }
  if (std::ranges::count(role.roles, role.name) > 0 ||
      std::ranges::count(Grants::of(role.roles, transaction).roles, role.name) > 0) {
    fail(ErrorCode::InvalidRoleModification, "the role '{}' would include itself", role.name.name);
  }
  require_existing(transaction, role.roles);
  role.store(transaction);
}

void modify_role(Operation& operation, const std::function<void(Role&)>& modify) {
  const RoleName name = read_role_name(operation);
  change_access(operation, [&](txn::Transaction& transaction) {
    Role role = Role::require(transaction, name);
    modify(role);
    store_role(transaction, role);
  });
}

// Whoever had one of them loses it, so that a later role of the same name is not theirs.
void erase_roles(txn::Transaction& transaction, const std::vector<Role>& dropped) {
  const auto is_dropped = [&](const RoleName& name) { return std::ranges::count(dropped, name, &Role::name) > 0; };
  for (const Role& role : dropped) role.erase(transaction);
  for (Role& role : Role::list(transaction)) {
    if (std::erase_if(role.roles, is_dropped) > 0) role.store(transaction);
  }
  for (User& user : User::list(transaction)) {
    if (std::erase_if(user.roles, is_dropped) > 0) user.store(transaction);
  }
}

}  // namespace

void run_create_role(Operation& operation, Builder& /*reply*/) {
  Arguments& arguments = operation.arguments;
  Role role{.name = read_role_name(operation)};
  if (operation.database == "local") fail(ErrorCode::BadValue, "the database local cannot have roles");
  const bson::ArrayView privileges = arguments.required("privileges", &Arguments::array);
  if (!privileges.empty()) role.privileges = read_privileges(operation, privileges, Action::GrantRole);
  role.roles = RoleName::parse_all(arguments.required("roles", &Arguments::array), operation.database);
  require_on_each(operation, Action::GrantRole, role.roles);
  refuse_restrictions(arguments);
  change_access(operation, [&](txn::Transaction& transaction) {
    if (Role::find(transaction, role.name))
      fail(ErrorCode::RoleAlreadyExists, "the role '{}' already exists in {}", role.name.name, role.name.database);
    store_role(transaction, role);
  });
}

void run_update_role(Operation& operation, Builder& /*reply*/) {
  std::optional<Privileges> privileges;
  std::optional<std::vector<RoleName>> roles;
  if (const auto given = operation.arguments.array("privileges"))
    privileges = read_privileges(operation, *given, Action::GrantRole);
  if (const auto given = operation.arguments.array("roles"))
    require_on_each(operation, Action::GrantRole, roles.emplace(RoleName::parse_all(*given, operation.database)));
  refuse_restrictions(operation.arguments);
  if (!privileges && !roles) fail(ErrorCode::BadValue, "updateRole needs 'privileges' or 'roles'");
  modify_role(operation, [&](Role& role) {
    if (privileges) role.privileges = *privileges;
    if (roles) role.roles = *roles;
  });
}

void run_grant_privileges_to_role(Operation& operation, Builder& /*reply*/) {
  const Privileges granted = read_privileges_to_move(operation, Action::GrantRole);
  modify_role(operation, [&](Role& role) { role.privileges.add(granted); });
}

void run_revoke_privileges_from_role(Operation& operation, Builder& /*reply*/) {
  const Privileges revoked = read_privileges_to_move(operation, Action::RevokeRole);
  modify_role(operation, [&](Role& role) { role.privileges.remove(revoked); });
}

void run_grant_roles_to_role(Operation& operation, Builder& /*reply*/) {
  const std::vector<RoleName> granted = read_roles_to_move(operation, Action::GrantRole);
  modify_role(operation, [&](Role& role) { RoleName::add_missing(granted, role.roles); });
}

void run_revoke_roles_from_role(Operation& operation, Builder& /*reply*/) {
  const std::vector<RoleName> revoked = read_roles_to_move(operation, Action::RevokeRole);
  modify_role(operation, [&](Role& role) {
    for (const RoleName& name : revoked) std::erase(role.roles, name);
  });
}

void run_drop_role(Operation& operation, Builder& /*reply*/) {
  const RoleName name = read_role_name(operation);
  change_access(operation,
                [&](txn::Transaction& transaction) { erase_roles(transaction, {Role::require(transaction, name)}); });
}

void run_drop_all_roles(Operation& operation, Builder& reply) {
  std::vector<Role> roles;
  change_access(operation, [&](txn::Transaction& transaction) {
    roles = Role::list(transaction, operation.database);
    erase_roles(transaction, roles);
  });
  reply.add("n", bson::Value::narrowest(std::ssize(roles)));
}

}  // namespace sheaf::query
