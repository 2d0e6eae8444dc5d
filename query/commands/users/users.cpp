#include <algorithm>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/commands/users/commands.h"
#include "query/service/auth/peer.h"
#include "query/service/auth/qualified_name.h"
#include "query/service/operation.h"

// The commands that create, change and drop users.
namespace sheaf::query {
namespace {

using bson::Builder;

constexpr std::size_t max_name_size = 1024;
constexpr std::size_t max_roles = 1000;
constexpr std::size_t max_custom_data_size = 64 * 1024;

std::string_view read_name(const Operation& operation) {
  if (!operation.subject.is_string()) fail(ErrorCode::TypeMismatch, "{} takes the name of a user", operation.name);
  const std::string_view name = operation.subject.as_string();
  if (name.empty() || name.size() > max_name_size || name.find('\0') != std::string_view::npos) {
    fail(ErrorCode::BadValue, "a user's name has 1 to {} bytes, and no zero byte", max_name_size);
  }
  return name;
}

void add_role(std::vector<Role>& roles, const Role& role) {
  if (std::ranges::find(roles, role) != roles.end()) return;
  if (roles.size() == max_roles) fail(ErrorCode::BadValue, "a user may have {} roles", max_roles);
  roles.push_back(role);
}

std::vector<Role> parse_roles(bson::ArrayView given, std::string_view database) {
  std::vector<Role> roles;
  for (const bson::ValueView entry : given) {
    const QualifiedName role = QualifiedName::parse(entry, "role", database);
    add_role(roles, {role.name, role.database});
  }
  return roles;
}

// Giving or taking a role needs the right to manage the users of the role's own database.
void require_control_of(const std::vector<Role>& roles, Rights& rights) {
  for (const Role& role : roles) rights.require(Privilege::ManageUsers, role.database());
}

// What createUser and updateUser may set.
struct UserFields {
  explicit UserFields(Operation& operation) {
    Arguments& arguments = operation.arguments;
    if (const auto given = arguments.array("roles")) roles = parse_roles(*given, operation.database);
    if (const auto given = arguments.document("customData")) {
      if (given->bytes().size() > max_custom_data_size) {
        fail(ErrorCode::BadValue, "customData may have {} bytes", max_custom_data_size);
      }
      custom_data = bson::Document::copy_of(*given);
    }
    if (const auto mechanisms = arguments.array("mechanisms")) check_mechanisms(*mechanisms);
    if (!arguments.array("authenticationRestrictions").value_or(bson::ArrayView()).empty()) {
      fail(ErrorCode::NotImplemented, "Sheaf does not support authenticationRestrictions");
    }
    if (!arguments.truth("digestPassword").value_or(true)) {
      fail(ErrorCode::BadValue, "{} needs the password itself, so digestPassword must be true", scram_mechanism);
    }
    const bson::ValueView password = arguments.any("pwd");
    if (!password.is_nullish() && !password.is_string()) fail(ErrorCode::TypeMismatch, "'pwd' must be a string");
    arguments.finish();
    if (password.is_string()) credentials = Credentials::from_password(password.as_string());
  }

  static void check_mechanisms(bson::ArrayView mechanisms) {
    if (mechanisms.empty()) fail(ErrorCode::BadValue, "'mechanisms' cannot be empty");
    for (const bson::ValueView mechanism : mechanisms) {
      if (mechanism.is_string() && mechanism.as_string() == scram_mechanism) continue;
      fail(ErrorCode::BadValue, "Sheaf supports the mechanism {}, not {}", scram_mechanism, bson::describe(mechanism));
    }
  }

  std::optional<Credentials> credentials;
  std::optional<std::vector<Role>> roles;
  std::optional<bson::Document> custom_data;
};

// Changes to users take turns, so that only one can be the first.
void change_users(Operation& operation, const std::function<void(txn::Transaction&)>& change) {
  operation.arguments.finish();
  operation.writer().run_exclusively({Namespace("admin", "$users")}, change);
}

User require_user(txn::Transaction& transaction, const Operation& operation) {
  const std::string_view name = read_name(operation);
  std::optional<User> user = User::find(transaction, operation.database, name);
  if (!user) fail(ErrorCode::UserNotFound, "the database {} has no user '{}'", operation.database, name);
  return *std::move(user);
}

void modify_user(Operation& operation, const std::function<void(User&)>& modify) {
  change_users(operation, [&](txn::Transaction& transaction) {
    User user = require_user(transaction, operation);
    modify(user);
    user.store(transaction);
  });
}

std::vector<Role> read_roles_to_move(Operation& operation) {
  std::vector<Role> roles = parse_roles(operation.arguments.required("roles", &Arguments::array), operation.database);
  if (roles.empty()) fail(ErrorCode::BadValue, "{} needs at least one role", operation.name);
  require_control_of(roles, operation.rights);
  return roles;
}

bool may_create_first_user(const Operation& operation, txn::Transaction& transaction) {
  const Peer* peer = operation.peer;
  return peer != nullptr && peer->route.is_local && operation.database == "admin" && !User::any_exists(transaction);
}

}  // namespace

void run_create_user(Operation& operation, Builder& /*reply*/) {
  // The rights are checked before the password is hashed, which takes milliseconds, and again under the lock.
  if (!may_create_first_user(operation, *operation.reader())) {
    operation.rights.require(Privilege::ManageUsers, operation.database);
  }
  const std::string_view name = read_name(operation);
  if (operation.database == "local") fail(ErrorCode::BadValue, "the database local cannot have users");
  const UserFields fields(operation);
  if (!fields.roles) fail(ErrorCode::IDLFailedToParse, "createUser needs 'roles', which may be empty");
  if (!fields.credentials) fail(ErrorCode::BadValue, "createUser needs a password in 'pwd'");
  const User user{.database = std::string(operation.database),
                  .name = std::string(name),
                  .number = operation.instance.engine.allocate_id(),
                  .uuid = bson::generate_uuid(),
                  .credentials = *fields.credentials,
                  .roles = *fields.roles,
                  .custom_data = fields.custom_data};

  change_users(operation, [&](txn::Transaction& transaction) {
    if (!may_create_first_user(operation, transaction)) {
      operation.rights.require(Privilege::ManageUsers, user.database);
      require_control_of(user.roles, operation.rights);
    }
    if (User::find(transaction, user.database, name)) {
      fail(ErrorCode::UserAlreadyExists, "the database {} has a user '{}' already", user.database, name);
    }
    user.store(transaction);
  });
}

void run_update_user(Operation& operation, Builder& /*reply*/) {
  const UserFields fields(operation);
  if (!fields.credentials && !fields.roles && !fields.custom_data) {
    fail(ErrorCode::BadValue, "updateUser needs 'pwd', 'roles' or 'customData'");
  }
  modify_user(operation, [&](User& user) {
    if (fields.credentials) user.credentials = *fields.credentials;
    if (fields.custom_data) user.custom_data = fields.custom_data;
    if (!fields.roles) return;
    require_control_of(user.roles, operation.rights);
    require_control_of(*fields.roles, operation.rights);
    user.roles = *fields.roles;
  });
}

void run_grant_roles_to_user(Operation& operation, Builder& /*reply*/) {
  const std::vector<Role> granted = read_roles_to_move(operation);
  modify_user(operation, [&](User& user) {
    for (const Role& role : granted) add_role(user.roles, role);
  });
}

void run_revoke_roles_from_user(Operation& operation, Builder& /*reply*/) {
  const std::vector<Role> revoked = read_roles_to_move(operation);
  modify_user(operation, [&](User& user) {
    for (const Role& role : revoked) std::erase(user.roles, role);
  });
}

void run_drop_user(Operation& operation, Builder& /*reply*/) {
  change_users(operation,
               [&](txn::Transaction& transaction) { require_user(transaction, operation).erase(transaction); });
}

void run_drop_all_users(Operation& operation, Builder& reply) {
  std::vector<User> users;
  change_users(operation, [&](txn::Transaction& transaction) {
    users = User::list(transaction, operation.database);
    for (const User& user : users) user.erase(transaction);
  });
  reply.add("n", bson::Value::narrowest(std::ssize(users)));
}

}  // namespace sheaf::query
