// The commands that create, change and drop users.

#include <set>

#include "engine/base/fail.h"
#include "engine/bson/json.h"
#include "query/commands/users/access_changes.h"
#include "query/commands/users/commands.h"
#include "query/service/auth/peer.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

using bson::Builder;

constexpr std::size_t max_custom_data_size = 64 * 1024;

std::set<Mechanism> parse_mechanisms(bson::ArrayView names) {
  if (names.empty()) fail(ErrorCode::BadValue, "'mechanisms' cannot be empty");
  std::set<Mechanism> parsed;
  for (const bson::ValueView name : names) {
    const std::optional<Mechanism> mechanism = name.is_string() ? find_mechanism(name.as_string()) : std::nullopt;
    if (!mechanism)
      fail(ErrorCode::BadValue, "Sheaf supports the mechanisms SCRAM-SHA-1 and SCRAM-SHA-256, not {}",
           bson::describe(name));
    parsed.insert(*mechanism);
  }
  return parsed;
}

// What createUser and updateUser may set.
struct UserFields {
  explicit UserFields(Operation& operation) : name(read_subject_name(operation)) {
    Arguments& arguments = operation.arguments;
    if (const auto given = arguments.array("roles")) roles = RoleName::parse_all(*given, operation.database);
    if (const auto given = arguments.document("customData")) {
      if (given->bytes().size() > max_custom_data_size)
        fail(ErrorCode::BadValue, "customData may have {} bytes", max_custom_data_size);
      custom_data = bson::Document::copy_of(*given);
    }
    if (const auto given = arguments.array("mechanisms")) chosen_mechanisms = parse_mechanisms(*given);
    refuse_restrictions(arguments);
    is_digested = !arguments.truth("digestPassword").value_or(true);
    const bson::ValueView given = arguments.any("pwd");  // A message must not show it.
    if (!given.is_nullish() && !given.is_string()) fail(ErrorCode::TypeMismatch, "'pwd' must be a string");
    if (given.is_string()) password = given.as_string();
    arguments.finish();
  }

  // It takes milliseconds, so the rights are checked first.
  std::map<Mechanism, Credentials> hash_password() const {
    std::map<Mechanism, Credentials> credentials;
    for (const Mechanism mechanism : mechanisms) {
      if (chosen_mechanisms && !chosen_mechanisms->contains(mechanism)) continue;
      const bool needs_digest = mechanism == Mechanism::ScramSha1;
      if (is_digested && !needs_digest)
        fail(ErrorCode::BadValue, "SCRAM-SHA-256 needs the password itself, so digestPassword must be true");
      credentials.emplace(mechanism, Credentials::from_password(mechanism, needs_digest && !is_digested
                                                                               ? digest_password(name, *password)
                                                                               : std::string(*password)));
    }
    return credentials;
  }

  std::string_view name;
  std::optional<std::string_view> password;
  bool is_digested = false;
  std::optional<std::set<Mechanism>> chosen_mechanisms;
  std::optional<std::vector<RoleName>> roles;
  std::optional<bson::Document> custom_data;
};

User require_user(txn::Transaction& transaction, const Operation& operation) {
  const std::string_view name = read_subject_name(operation);
  std::optional<User> user = User::find(transaction, operation.database, name);
  if (!user) fail(ErrorCode::UserNotFound, "the database {} has no user '{}'", operation.database, name);
  return *std::move(user);
}

void modify_user(Operation& operation, const std::function<void(User&)>& modify) {
  change_access(operation, [&](txn::Transaction& transaction) {
    User user = require_user(transaction, operation);
    modify(user);
    require_existing(transaction, user.roles);
    user.store(transaction);
  });
}

bool may_create_first_user(const Operation& operation, txn::Transaction& transaction) {
  const Peer* peer = operation.peer;
  return peer != nullptr && peer->route.is_local && operation.database == "admin" && !User::any_exists(transaction);
}

void authorize_update(Operation& operation, const UserFields& fields) {
  const User* self = operation.peer != nullptr ? operation.peer->user() : nullptr;
  const bool is_self = self != nullptr && self->database == operation.database && self->name == fields.name;
  Rights& rights = operation.rights;
  const auto require = [&](Action for_anyone, Action for_oneself) {
    if (!is_self || !rights.has(for_oneself, operation.database)) rights.require(for_anyone, operation.database);
  };
  if (fields.password || fields.chosen_mechanisms) require(Action::ChangePassword, Action::ChangeOwnPassword);
  if (fields.custom_data) require(Action::ChangeCustomData, Action::ChangeOwnCustomData);
  if (!fields.roles) return;
  rights.require(Action::RevokeRole, operation.database);
  require_on_each(operation, Action::GrantRole, *fields.roles);
}

void keep_only(const std::set<Mechanism>& kept, User& user) {
  std::erase_if(user.credentials, [&](const auto& entry) { return !kept.contains(entry.first); });
  if (user.credentials.size() < kept.size()) fail(ErrorCode::BadValue, "adding a mechanism needs the password");
}

}  // namespace

void run_create_user(Operation& operation, Builder& /*reply*/) {
  // The rights are checked before the password is hashed, and again under the lock.
  if (!may_create_first_user(operation, *operation.reader()))
    operation.rights.require(Action::CreateUser, operation.database);
  const UserFields fields(operation);
  if (operation.database == "local") fail(ErrorCode::BadValue, "the database local cannot have users");
  if (!fields.roles) fail(ErrorCode::IDLFailedToParse, "createUser needs 'roles', which may be empty");
  if (!fields.password) fail(ErrorCode::BadValue, "createUser needs a password in 'pwd'");
  const User user{.database = std::string(operation.database),
                  .name = std::string(fields.name),
                  .number = operation.instance.engine.allocate_id(),
                  .uuid = bson::generate_uuid(),
                  .credentials = fields.hash_password(),
                  .roles = *fields.roles,
                  .custom_data = fields.custom_data};
  change_access(operation, [&](txn::Transaction& transaction) {
    if (!may_create_first_user(operation, transaction)) {
      operation.rights.require(Action::CreateUser, user.database);
      require_on_each(operation, Action::GrantRole, user.roles);
    }
    require_existing(transaction, user.roles);
    if (User::find(transaction, user.database, user.name))
      fail(ErrorCode::UserAlreadyExists, "the user '{}' already exists in {}", user.name, user.database);
    user.store(transaction);
  });
}

void run_update_user(Operation& operation, Builder& /*reply*/) {
  const UserFields fields(operation);
  if (!fields.password && !fields.chosen_mechanisms && !fields.roles && !fields.custom_data) {
    fail(ErrorCode::BadValue, "updateUser needs 'pwd', 'mechanisms', 'roles' or 'customData'");
  }
  authorize_update(operation, fields);
  const auto credentials = fields.password ? std::optional(fields.hash_password()) : std::nullopt;
  modify_user(operation, [&](User& user) {
    if (credentials) user.credentials = *credentials;
    if (fields.chosen_mechanisms) keep_only(*fields.chosen_mechanisms, user);
    if (fields.custom_data) user.custom_data = fields.custom_data;
    if (!fields.roles) return;
    require_on_each(operation, Action::RevokeRole, user.roles);
    user.roles = *fields.roles;
  });
}

void run_grant_roles_to_user(Operation& operation, Builder& /*reply*/) {
  const std::vector<RoleName> granted = read_roles_to_move(operation, Action::GrantRole);
  modify_user(operation, [&](User& user) { RoleName::add_missing(granted, user.roles); });
}

void run_revoke_roles_from_user(Operation& operation, Builder& /*reply*/) {
  const std::vector<RoleName> revoked = read_roles_to_move(operation, Action::RevokeRole);
  require_existing(*operation.reader(), revoked);
  modify_user(operation, [&](User& user) {
    for (const RoleName& role : revoked) std::erase(user.roles, role);
  });
}

void run_drop_user(Operation& operation, Builder& /*reply*/) {
  change_access(operation,
                [&](txn::Transaction& transaction) { require_user(transaction, operation).erase(transaction); });
}

void run_drop_all_users(Operation& operation, Builder& reply) {
  std::vector<User> users;
  change_access(operation, [&](txn::Transaction& transaction) {
    users = User::list(transaction, operation.database);
    for (const User& user : users) user.erase(transaction);
  });
  reply.add("n", bson::Value::narrowest(std::ssize(users)));
}

}  // namespace sheaf::query
