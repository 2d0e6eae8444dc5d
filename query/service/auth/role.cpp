#include "query/service/auth/role.h"

#include <algorithm>

#include "engine/base/fail.h"

namespace sheaf::query {

struct Role::Definition {
  // How far a role reaches. Roles of the last two kinds exist only on admin.
  enum class Reach { OwnDatabase, AnyDatabase, Everything };

  bool exists_on(std::string_view database) const { return reach == Reach::OwnDatabase || database == "admin"; }

  std::string_view name;
  unsigned privileges;
  Reach reach = Reach::OwnDatabase;
};

namespace {

using enum Privilege;
using enum Role::Definition::Reach;

constexpr unsigned bit(Privilege privilege) { return 1U << static_cast<unsigned>(privilege); }

constexpr unsigned read = bit(Read) | bit(Describe);
constexpr unsigned read_write = read | bit(Write) | bit(Define);
constexpr unsigned db_admin = bit(Describe) | bit(Define) | bit(Administer);
constexpr unsigned user_admin = bit(ManageUsers);

constexpr Role::Definition definitions[] = {
    {"clusterMonitor", bit(Monitor) | bit(Describe), Everything},
    {"dbAdmin", db_admin},
    {"dbAdminAnyDatabase", db_admin, AnyDatabase},
    {"dbOwner", read_write | db_admin | user_admin},
    {"read", read},
    {"readAnyDatabase", read, AnyDatabase},
    {"readWrite", read_write},
    {"readWriteAnyDatabase", read_write, AnyDatabase},
    {"root", ~0U, Everything},
    {"userAdmin", user_admin},
    {"userAdminAnyDatabase", user_admin, AnyDatabase},
};

}  // namespace

Role::Role(std::string_view name, std::string_view database)
    : definition_(std::ranges::find(definitions, name, &Definition::name)), database_(database) {
  if (definition_ == std::end(definitions) || !definition_->exists_on(database)) {
    fail(ErrorCode::RoleNotFound, "Sheaf has no role '{}' on the database {}", name, database);
  }
}

std::vector<Role> Role::all_on(std::string_view database) {
  std::vector<Role> roles;
  for (const Definition& definition : definitions) {
    if (definition.exists_on(database)) roles.emplace_back(definition.name, database);
  }
  return roles;
}

std::string_view Role::name() const { return definition_->name; }

bool Role::grants(Privilege privilege, std::string_view target) const {
  if ((definition_->privileges & bit(privilege)) == 0) return false;
  if (definition_->reach == OwnDatabase) return target == database_;
  return definition_->reach == Everything || (target != "local" && target != "config");
}

}  // namespace sheaf::query
