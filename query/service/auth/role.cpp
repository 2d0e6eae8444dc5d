#include "query/service/auth/role.h"

#include <algorithm>
#include <set>

#include "engine/base/fail.h"
#include "query/lang/common/arguments.h"
#include "query/service/auth/built_in_roles.h"
#include "query/service/auth/qualified_name.h"
#include "txn/key_space.h"

namespace sheaf::query {
namespace {

constexpr std::size_t max_roles = 1000;

std::string role_key(const RoleName& role) {
  return fmt::format("{}{}.{}", txn::make_key(txn::KeySpace::Role), role.database, role.name);
}

void add_role(const RoleName& role, std::vector<RoleName>& names) {
  if (std::ranges::find(names, role) != names.end()) return;
  if (names.size() == max_roles) fail(ErrorCode::BadValue, "a user or a role may have {} roles", max_roles);
  names.push_back(role);
}

// A field that this release does not know may restrict the role.
Role parse_role(bson::DocumentView stored) {
  Arguments fields(stored, "a stored role, which a newer Sheaf may have written");
  Role role{.name = {std::string(fields.required("role", &Arguments::string)),
                     std::string(fields.required("db", &Arguments::string))},
            .privileges = Privileges::parse(fields.required("privileges", &Arguments::array)),
            .roles = RoleName::parse_all(fields.required("roles", &Arguments::array), {})};
  fields.finish(ErrorCode::UnsupportedFormat);
  return role;
}

void write_role(txn::Transaction& transaction, const RoleName& name, SharedBytes value) {
  transaction.require_format(storage::Format::Administration);
  transaction.write_racing(role_key(name), std::move(value));
  transaction.write_racing(Role::version_key(), share(std::to_string(transaction.engine().allocate_id())));
}

}  // namespace

std::vector<RoleName> RoleName::parse_all(bson::ArrayView given, std::string_view default_database) {
  std::vector<RoleName> names;
  for (const bson::ValueView entry : given) {
    const QualifiedName role = QualifiedName::parse(entry, "role", default_database);
    add_role({std::string(role.name), std::string(role.database)}, names);
  }
  return names;
}

void RoleName::push_all(const std::vector<RoleName>& names, bson::Builder& out) {
  for (const RoleName& role : names) out.open_document().add("role", role.name).add("db", role.database).close();
}

void RoleName::add_missing(const std::vector<RoleName>& more, std::vector<RoleName>& names) {
  for (const RoleName& role : more) add_role(role, names);
}

std::optional<Role> Role::find(txn::Transaction& transaction, const RoleName& name) {
  if (std::optional<Role> built_in = find_built_in_role(name)) return built_in;
  const SharedBytes stored = transaction.get(role_key(name));
  return stored ? std::optional(parse_role(bson::Document(stored))) : std::nullopt;
}

Role Role::require(txn::Transaction& transaction, const RoleName& name) {
  std::optional<Role> role = find(transaction, name);
  if (!role) fail(ErrorCode::RoleNotFound, "the database {} has no role '{}'", name.database, name.name);
  return *std::move(role);
}

std::vector<Role> Role::list(txn::Transaction& transaction, std::string_view database) {
  const std::string prefix = database.empty() ? version_key() : role_key({.database = std::string(database)});
  std::vector<Role> roles;
  for (txn::Scan scan = transaction.scan(storage::KeyRange::with_prefix(prefix)); scan.next();) {
    if (scan.key() != version_key()) roles.push_back(parse_role(bson::DocumentView(scan.value().data())));
  }
  return roles;
}

std::string Role::version_key() { return txn::make_key(txn::KeySpace::Role); }

void Role::store(txn::Transaction& transaction) const {
  bson::Builder stored;
  privileges.push_all(stored.add("role", name.name).add("db", name.database).open_array("privileges"));
  RoleName::push_all(roles, stored.close().open_array("roles"));
  write_role(transaction, name, stored.close().finish().shared_bytes());
}

void Role::erase(txn::Transaction& transaction) const { write_role(transaction, name, nullptr); }

Grants Grants::of(const std::vector<RoleName>& names, txn::Transaction& transaction) {
  Grants grants;
  std::set<std::string> seen;
  for (std::vector<RoleName> waiting(names.rbegin(), names.rend()); !waiting.empty();) {
    const RoleName name = std::move(waiting.back());
    waiting.pop_back();
    const std::optional<Role> role = seen.insert(role_key(name)).second ? Role::find(transaction, name) : std::nullopt;
    if (!role) continue;
    grants.roles.push_back(name);
    grants.privileges.add(role->privileges);
    waiting.insert(waiting.end(), role->roles.rbegin(), role->roles.rend());
  }
  return grants;
}

}  // namespace sheaf::query
