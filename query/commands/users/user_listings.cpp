#include <algorithm>

#include "engine/base/fail.h"
#include "query/commands/entry_filter.h"
#include "query/commands/users/commands.h"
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
  if (!operation.subject.is_array()) return {QualifiedName::parse(operation.subject, field, operation.database)};
  std::vector<QualifiedName> names;
  for (const bson::ValueView entry : operation.subject.as_array()) {
    names.push_back(QualifiedName::parse(entry, field, operation.database));
  }
  return names;
}

std::vector<User> find_users(Operation& operation) {
  const auto reader = operation.reader();
  const bool is_everyone = operation.subject.is_document() && operation.subject.as_document()["forAllDBs"].is_truthy();
  if (is_everyone || operation.subject.is_number()) {
    const std::string_view database = is_everyone ? "" : operation.database;
    operation.rights.require(Privilege::ManageUsers, database);
    return User::list(*reader, database);
  }
  const User* self = logged_in_user(operation);
  std::vector<User> users;
  std::vector<QualifiedName> names = read_names(operation, "user");
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  for (const auto& [database, name] : names) {
    const bool is_self = self != nullptr && self->database == database && self->name == name;
    if (!is_self) operation.rights.require(Privilege::ManageUsers, database);
    if (std::optional<User> user = User::find(*reader, database, name)) users.push_back(*std::move(user));
  }
  return users;
}

void refuse_details(Arguments& arguments) {
  for (const std::string_view option : {"showPrivileges", "showAuthenticationRestrictions"}) {
    if (arguments.any(option).is_truthy()) fail(ErrorCode::NotImplemented, "Sheaf does not support {}", option);
  }
}

}  // namespace

void run_users_info(Operation& operation, Builder& reply) {
  Arguments& arguments = operation.arguments;
  const bool with_credentials = arguments.truth("showCredentials").value_or(false);
  const bool with_custom_data = arguments.truth("showCustomData").value_or(true);
  EntryFilter filter(operation);
  refuse_details(arguments);
  arguments.finish();
  reply.open_array("users");
  for (const User& user : find_users(operation)) {
    const bson::Document entry = user.describe(with_credentials, with_custom_data);
    if (filter.passes(entry)) reply.push(entry);
  }
  reply.close();
}

void run_roles_info(Operation& operation, Builder& reply) {
  const bool with_built_in = operation.arguments.truth("showBuiltinRoles").value_or(false);
  refuse_details(operation.arguments);
  operation.arguments.finish();
  const auto push = [&](const Role& role) {
    reply.open_document().add("role", role.name()).add("db", role.database()).add("isBuiltin", true);
    reply.open_array("roles").close().open_array("inheritedRoles").close().close();
  };
  reply.open_array("roles");
  if (!operation.subject.is_number()) {
    for (const QualifiedName& wanted : read_names(operation, "role")) {
      for (const Role& role : Role::all_on(wanted.database)) {
        if (role.name() == wanted.name) push(role);
      }
    }
  } else if (with_built_in) {
    std::ranges::for_each(Role::all_on(operation.database), push);
  }
  reply.close();
}

void run_connection_status(Operation& operation, Builder& reply) {
  refuse_details(operation.arguments);
  const User* user = logged_in_user(operation);
  reply.open_document("authInfo").open_array("authenticatedUsers");
  if (user != nullptr) reply.open_document().add("user", user->name).add("db", user->database).close();
  reply.close().open_array("authenticatedUserRoles");
  if (user != nullptr) push_roles(user->roles, reply);
  reply.close().close();
}

}  // namespace sheaf::query
