#include "query/service/auth/built_in_roles.h"

#include <algorithm>

#include "query/catalog/system_collections.h"

namespace sheaf::query {
namespace {

// A bit for each Action.
using ActionBits = std::uint64_t;
static_assert(static_cast<int>(Action::Login) <= 64);

constexpr ActionBits bits_of(std::initializer_list<Action> actions) {
  ActionBits bits = 0;
  for (const Action action : actions) bits |= ActionBits{1} << static_cast<int>(action);
  return bits;
}

struct BuiltInRole {
  // The roles of admin have no action on their own database alone.
  bool exists_on(std::string_view database) const { return on_own_database != 0 || database == "admin"; }

  std::string_view name;
  ActionBits on_own_database = 0;
  ActionBits on_any_database = 0;
  ActionBits on_anything = 0;
  ActionBits on_cluster = 0;
  bool is_original = true;
};

namespace roles {

using enum Action;

constexpr ActionBits describe = bits_of({CollStats, DbStats, ListCollections, ListIndexes});
constexpr ActionBits define =
    bits_of({ConvertToCapped, CreateCollection, CreateIndex, DropCollection, DropIndex, RenameCollectionSameDB});
constexpr ActionBits read = describe | bits_of({ChangeStream, DbHash, Find, PlanCacheRead});
constexpr ActionBits read_write = read | define | bits_of({Insert, Remove, Update});
constexpr ActionBits db_admin = describe | define |
                                bits_of({BypassDocumentValidation, CollMod, Compact, DropDatabase, EnableProfiler,
                                         IndexStats, PlanCacheIndexFilter, PlanCacheRead, PlanCacheWrite, Validate});
constexpr ActionBits user_admin = bits_of({ChangeCustomData, ChangePassword, CreateRole, CreateUser, DropRole, DropUser,
                                           GrantRole, RevokeRole, ViewRole, ViewUser});
constexpr ActionBits restore = user_admin | bits_of({BypassDocumentValidation, CollMod, ConvertToCapped,
                                                     CreateCollection, CreateIndex, DropCollection, Insert});
constexpr ActionBits list = bits_of({ListDatabases});
constexpr ActionBits monitor =
    bits_of({GetCmdLineOpts, GetDefaultRWConcern, GetLog, GetParameter, HostInfo, Inprog, ListDatabases, ListSessions,
             ReplSetGetConfig, ReplSetGetStatus, ServerStatus, Top});
constexpr ActionBits manage_host =
    bits_of({Fsync, KillAnyCursor, KillAnySession, Killop, LogRotate, SetParameter, Shutdown, Unlock});
constexpr ActionBits manage_cluster = bits_of({GetDefaultRWConcern, ListSessions, ReplSetConfigure, ReplSetGetConfig,
                                               ReplSetGetStatus, SetDefaultRWConcern, SetFeatureCompatibilityVersion});
constexpr ActionBits measure = describe | bits_of({IndexStats});
constexpr ActionBits everything = (bits_of({AnyAction}) << 1) - 1;

// Whoever may turn the profiler on may read its collection and replace it.
constexpr ActionBits on_profile = bits_of({CollStats, CreateCollection, DropCollection, Find, ListIndexes});

constexpr BuiltInRole all[] = {
    {.name = "backup",
     .on_anything = describe | bits_of({Find}),
     .on_cluster = bits_of({GetParameter, ListDatabases, ServerStatus}),
     .is_original = false},
    {.name = "clusterAdmin",
     .on_any_database = bits_of({DropDatabase}),
     .on_anything = measure,
     .on_cluster = monitor | manage_host | manage_cluster,
     .is_original = false},
    {.name = "clusterManager", .on_cluster = manage_cluster, .is_original = false},
    {.name = "clusterMonitor", .on_anything = measure, .on_cluster = monitor},
    {.name = "dbAdmin", .on_own_database = db_admin},
    {.name = "dbAdminAnyDatabase", .on_any_database = db_admin, .on_cluster = list},
    {.name = "dbOwner", .on_own_database = read_write | db_admin | user_admin},
    {.name = "hostManager", .on_cluster = manage_host, .is_original = false},
    {.name = "read", .on_own_database = read},
    {.name = "readAnyDatabase", .on_any_database = read, .on_cluster = list},
    {.name = "readWrite", .on_own_database = read_write},
    {.name = "readWriteAnyDatabase", .on_any_database = read_write, .on_cluster = list},
    {.name = "restore",
     .on_any_database = restore,
     .on_anything = bits_of({ListCollections}),
     .on_cluster = bits_of({GetParameter}),
     .is_original = false},
    {.name = "root", .on_anything = everything},
    {.name = "userAdmin", .on_own_database = user_admin},
    {.name = "userAdminAnyDatabase", .on_any_database = user_admin, .on_cluster = list},
};

}  // namespace roles

Role instantiate(const BuiltInRole& built_in, std::string_view database) {
  Role role{.name = {std::string(built_in.name), std::string(database)}, .is_built_in = true};
  const auto allow_on = [&](const std::string& name, ActionBits actions) {
    role.privileges.add({.database = name}, actions);
    if ((actions & bits_of({Action::EnableProfiler})) != 0) {
      role.privileges.add({.database = name, .collection = std::string(profile_collection)}, roles::on_profile);
    }
  };
  allow_on(role.name.database, built_in.on_own_database);
  allow_on({}, built_in.on_any_database);
  role.privileges.add({.kind = Resource::Kind::Anything}, built_in.on_anything);
  role.privileges.add({.kind = Resource::Kind::Cluster}, built_in.on_cluster);
  return role;
}

const BuiltInRole* row_of(const RoleName& name) {
  const BuiltInRole* row = std::ranges::find(roles::all, name.name, &BuiltInRole::name);
  return row != std::end(roles::all) && row->exists_on(name.database) ? row : nullptr;
}

}  // namespace

std::optional<Role> find_built_in_role(const RoleName& name) {
  const BuiltInRole* row = row_of(name);
  return row != nullptr ? std::optional(instantiate(*row, name.database)) : std::nullopt;
}

std::vector<Role> built_in_roles_on(std::string_view database) {
  std::vector<Role> found;
  for (const BuiltInRole& row : roles::all) {
    if (row.exists_on(database)) found.push_back(instantiate(row, database));
  }
  return found;
}

bool is_original_role(const RoleName& name) {
  const BuiltInRole* row = row_of(name);
  return row != nullptr && row->is_original;
}

}  // namespace sheaf::query
