#pragma once

#include <optional>
#include <string_view>

namespace sheaf::query {

// What a command needs of its user. These are MongoDB's actions.
enum class Action {
  // On a collection.
  Find,
  Insert,
  Update,
  Remove,
  BypassDocumentValidation,
  ChangeStream,
  CreateCollection,
  DropCollection,
  CreateIndex,
  DropIndex,
  CollMod,
  ConvertToCapped,
  RenameCollectionSameDB,
  Compact,
  Validate,
  CollStats,
  IndexStats,
  ListIndexes,
  PlanCacheRead,
  PlanCacheWrite,
  PlanCacheIndexFilter,

  // On a database.
  DbStats,
  DbHash,
  ListCollections,
  DropDatabase,
  EnableProfiler,
  CreateUser,
  DropUser,
  ViewUser,
  ChangePassword,
  ChangeCustomData,
  ChangeOwnPassword,
  ChangeOwnCustomData,
  CreateRole,
  DropRole,
  ViewRole,
  GrantRole,
  RevokeRole,

  // On the server. The last includes every other, and is what Sheaf's own commands for administrators need.
  ServerStatus,
  Top,
  Inprog,
  GetLog,
  GetParameter,
  GetCmdLineOpts,
  HostInfo,
  ListDatabases,
  ListSessions,
  ReplSetGetStatus,
  ReplSetGetConfig,
  GetDefaultRWConcern,
  Fsync,
  Unlock,
  Killop,
  KillAnyCursor,
  KillAnySession,
  LogRotate,
  SetParameter,
  Shutdown,
  ReplSetConfigure,
  SetDefaultRWConcern,
  SetFeatureCompatibilityVersion,
  AnyAction,

  // Any user may do this. A command that names further targets checks those itself.
  Login,
  None,
};

inline bool is_on_collection(Action action) { return action < Action::DbStats; }
inline bool is_on_server(Action action) { return action >= Action::ServerStatus; }

// Each action has a number, which for an Action is its value. The higher numbers are those of MongoDB's actions that no
// command of Sheaf's needs. A role can hold them, to no effect.
inline constexpr std::size_t max_actions = 192;
std::optional<std::size_t> find_action(std::string_view name);
std::string_view action_name(std::size_t number);

}  // namespace sheaf::query
