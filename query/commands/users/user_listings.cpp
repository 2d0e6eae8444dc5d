#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/commands/entry_filter.h"
#include "query/commands/users/commands.h"
#include "query/service/auth/built_in_roles.h"
#include "query/service/auth/peer.h"
#include "query/service/auth/qualified_name.h"
#include "query/service/operation.h"

// The commands that describe users and roles.
namespace sheaf::query {
namespace {

using bson::Builder;

const User* logged_in_user(const Operation& operation) {
  return operation.peer != nullptr ? operation.peer->user() : nullptr;
}

// Reads the users or roles that a command asks about: one name or an array of them.
std::vector<QualifiedName> read_names(const Operation& operation, std::string_view field) {
  if (operation.name == "usersInfo" && operation.subject.is_array() && operation.subject.as_array().empty())
    fail(ErrorCode::BadValue, "usersInfo needs at least one user");
  if (!operation.subject.is_array()) return {QualifiedName::parse(operation.subject, field, operation.database)};
  std::vector<QualifiedName> names;
  for (const bson::ValueView entry : operation.subject.as_array()) {
    names.push_back(QualifiedName::parse(entry, field, operation.database));
  }
  return names;
}

// Whether the command asks for all of its database, with the number 1.
bool asks_for_all(const Operation& operation) { return bson::coerce_to_integer(operation.subject) == 1; }

std::vector<User> find_users(Operation& operation) {
  const auto reader = operation.reader();
  const bool is_everyone = operation.subject.is_document() && operation.subject.as_document()["forAllDBs"].is_truthy();
  if (is_everyone || asks_for_all(operation)) {
    const std::string_view database = is_everyone ? "" : operation.database;
    operation.rights.require(Action::ViewUser, database);
    return User::list(*reader, database);
  }
  const User* self = logged_in_user(operation);
  std::vector<User> users;
  std::vector<QualifiedName> names = read_names(operation, "user");
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const auto& [database, name] : names) {
    const bool is_self = self != nullptr && self->database == database && self->name == name;
    if (!is_self) operation.rights.require(Action::ViewUser, database);
    if (std::optional<User> user = User::find(*reader, database, name)) users.push_back(*std::move(user));
  }
  return users;
}

// Anybody may ask about a built-in role, and about the roles that they have.
std::vector<Role> find_roles(Operation& operation, txn::Transaction& reader, bool with_built_in) {
  std::vector<Role> roles;
  if (asks_for_all(operation)) {
    if (!with_built_in || operation.rights.has(Action::ViewRole, operation.database)) {
      operation.rights.require(Action::ViewRole, operation.database);
      roles = Role::list(reader, operation.database);
    }
    if (with_built_in) std::ranges::move(built_in_roles_on(operation.database), std::back_inserter(roles));
    return roles;
  }
  for (const auto& [database, text] : read_names(operation, "role")) {
    const RoleName name{.name = std::string(text), .database = std::string(database)};
    const bool is_own = operation.peer != nullptr && std::ranges::count(operation.peer->grants().roles, name) > 0;
    if (!is_own && !find_built_in_role(name)) operation.rights.require(Action::ViewRole, database);
    if (std::optional<Role> role = Role::find(reader, name)) roles.push_back(*std::move(role));
  }
  return roles;
}

void add_roles(std::string_view field, const std::vector<RoleName>& roles, Builder& out) {
  RoleName::push_all(roles, out.open_array(field));
  out.close();
}

void add_privileges(std::string_view field, const Privileges& privileges, Builder& out) {
  privileges.push_all(out.open_array(field));
  out.close();
}

// No user or role has any.
void add_restrictions(Builder& out) {
  out.open_array("authenticationRestrictions").close().open_array("inheritedAuthenticationRestrictions").close();
}

}  // namespace

void run_users_info(Operation& operation, Builder& reply) {
  Arguments& arguments = operation.arguments;
  const bool with_credentials = arguments.truth("showCredentials").value_or(false);
  const bool with_custom_data = arguments.truth("showCustomData").value_or(true);
  const bool with_privileges = arguments.truth("showPrivileges").value_or(false);
  const bool with_restrictions = arguments.truth("showAuthenticationRestrictions").value_or(false);
  EntryFilter filter(operation);
  arguments.finish();
  reply.open_array("users");
  for (const User& user : find_users(operation)) {
    const bson::Document entry = user.describe(with_credentials, with_custom_data);
    if (!filter.passes(entry)) continue;
    reply.open_document().add_fields(entry);
    if (with_privileges) {
      const Grants grants = Grants::of(user.roles, *operation.reader());
      add_roles("inheritedRoles", grants.roles, reply);
      add_privileges("inheritedPrivileges", grants.privileges, reply);
    }
    if (with_restrictions) add_restrictions(reply);
    reply.close();
  }
  reply.close();
}

void run_roles_info(Operation& operation, Builder& reply) {
  Arguments& arguments = operation.arguments;
  const bool with_built_in = arguments.truth("showBuiltinRoles").value_or(false);
  const bson::ValueView with_privileges = arguments.any("showPrivileges");
  if (!with_privileges.is_missing() && !with_privileges.is_bool() && !with_privileges.is_number())
    fail(ErrorCode::BadValue, "showPrivileges is true or false");
  const bool with_restrictions = arguments.truth("showAuthenticationRestrictions").value_or(false);
  arguments.finish();
  const auto reader = operation.reader();
  reply.open_array("roles");
  for (const Role& role : find_roles(operation, *reader, with_built_in)) {
    Grants inherited = Grants::of(role.roles, *reader);
    inherited.privileges.add(role.privileges);
    reply.open_document();
    if (!role.is_built_in) reply.add("_id", fmt::format("{}.{}", role.name.database, role.name.name));
    reply.add("role", role.name.name).add("db", role.name.database).add("isBuiltin", role.is_built_in);
    add_roles("roles", role.roles, reply);
    add_roles("inheritedRoles", inherited.roles, reply);
    if (with_privileges.is_truthy()) {
      add_privileges("privileges", role.privileges, reply);
      add_privileges("inheritedPrivileges", inherited.privileges, reply);
    }
    if (with_restrictions) add_restrictions(reply);
    reply.close();
  }
  reply.close();
}

void run_connection_status(Operation& operation, Builder& reply) {
  const bool with_privileges = operation.arguments.truth("showPrivileges").value_or(false);
  const User* user = logged_in_user(operation);
  const Grants grants = user != nullptr ? operation.peer->grants() : Grants();
  reply.open_document("authInfo").open_array("authenticatedUsers");
  if (user != nullptr) reply.open_document().add("user", user->name).add("db", user->database).close();
  add_roles("authenticatedUserRoles", grants.roles, reply.close());
  if (with_privileges) add_privileges("authenticatedUserPrivileges", grants.privileges, reply);
  reply.close();
}

}  // namespace sheaf::query
