#include <fmt/format.h>

#include <list>
#include <map>
#include <set>

#include "query/commands/commands.h"
#include "query/service/auth/peer.h"
#include "query/service/instance.h"
#include "tests/support/temporary_database.h"

namespace sheaf::test {
namespace {

constexpr ErrorCode unauthorized = ErrorCode::Unauthorized;

struct Guarded : TemporaryDatabase {
  query::Peer& stranger(bool is_local = true) {
    return *(peer = &peers.emplace_back(deployment, query::Peer::Route{.is_local = is_local}));
  }

  // Makes a user of the database admin, who sends the commands that follow. `roles` are on `database`.
  query::Peer& log_in_with(std::initializer_list<std::string_view> roles, std::string_view database = "test") {
    query::User user{
        .database = "admin", .name = std::to_string(peers.size()), .number = instance().engine.allocate_id()};
    for (const std::string_view role : roles) user.roles.push_back({std::string(role), std::string(database)});
    txn::Transaction transaction(instance().engine);
    user.store(transaction);
    transaction.commit();
    stranger().log_in(user);
    return *peer;
  }

  void as_program(std::string_view command) {
    query::Peer* sender = std::exchange(peer, nullptr);
    run(command);
    peer = sender;
  }

  bool is_refused(std::string_view command) { return error_from(command) == unauthorized; }

  query::Log log{[](std::string_view /*line*/) {}};
  query::Deployment deployment{.requires_login = true, .log = &log};
  std::list<query::Peer> peers;
};

// The other fields of a request that gets as far as its check, and the roles besides root that pass it. A role is on
// the database test unless it exists only on admin. Each role stands for its AnyDatabase form too, and clusterAdmin
// includes clusterMonitor, clusterManager and hostManager.
struct Expectation {
  std::string_view request;
  std::set<std::string_view> roles;
};

const std::map<std::string_view, Expectation>& expectations() {
  using Roles = std::set<std::string_view>;
  const Roles users{"none",           "read",           "readWrite",   "dbAdmin", "userAdmin",
                    "clusterMonitor", "clusterManager", "hostManager", "backup",  "restore"};
  Roles anybody = users;
  anybody.insert("stranger");
  const Roles readers{"read", "readWrite", "backup"};
  const Roles writers{"readWrite"};
  const Roles inserters{"readWrite", "restore"};
  const Roles definers{"readWrite", "dbAdmin"};
  const Roles creators{"readWrite", "dbAdmin", "restore"};
  const Roles describers{"read", "readWrite", "dbAdmin", "clusterMonitor", "backup"};
  const Roles monitors{"clusterMonitor"};
  const Roles managers{"userAdmin", "restore"};
  const Roles hosts{"hostManager"};
  const Roles configurers{"clusterManager"};
  const Roles cluster{"clusterMonitor", "clusterManager"};
  static const std::map<std::string_view, Expectation> all{
      {"abortTransaction", {"1", users}},
      {"aggregate", {"'c', pipeline: [], cursor: {}", readers}},
      {"backup", {"1", {}}},
      {"buildInfo", {"1", anybody}},
      {"buildinfo", {"1", anybody}},
      {"bulkWrite", {"1, ops: [{insert: 0, document: {}}], nsInfo: [{ns: 'test.c'}]", inserters}},
      {"cloneCollectionAsCapped", {"'c', toCollection: 'd', size: 1", writers}},
      {"collMod", {"'c'", {"dbAdmin", "restore"}}},
      {"collStats", {"'c'", describers}},
      {"collstats", {"'c'", describers}},
      {"commitTransaction", {"1", users}},
      {"compact", {"'c'", {"dbAdmin"}}},
      {"compactStore", {"1", {}}},
      {"connectionStatus", {"1", anybody}},
      {"contention", {"1", {"clusterMonitor", "backup"}}},
      {"convertToCapped", {"'c'", creators}},
      {"count", {"'c'", readers}},
      {"create", {"'c'", creators}},
      {"createIndexes", {"'c'", creators}},
      {"createRole", {"'r'", managers}},
      {"createUser", {"'u'", managers}},
      {"currentOp", {"1", monitors}},
      {"dataSize", {"'test.c'", readers}},
      {"datasize", {"'test.c'", readers}},
      {"dbHash", {"1", {"read", "readWrite"}}},
      {"dbStats", {"1", describers}},
      {"dbhash", {"1", {"read", "readWrite"}}},
      {"dbstats", {"1", describers}},
      {"delete", {"'c'", writers}},
      {"deleteIndexes", {"'c'", definers}},
      {"distinct", {"'c'", readers}},
      {"drop", {"'c'", creators}},
      {"dropAllRolesFromDatabase", {"1", managers}},
      {"dropAllUsersFromDatabase", {"1", managers}},
      {"dropDatabase", {"1", {"dbAdmin", "clusterAdmin"}}},
      {"dropIndexes", {"'c'", definers}},
      {"dropRole", {"'r'", managers}},
      {"dropUser", {"'u'", managers}},
      {"endSessions", {"[]", users}},
      {"explain", {"{delete: 'c', deletes: [{q: {}, limit: 0}]}", writers}},
      {"filemd5", {"1, root: 'fs'", readers}},
      {"find", {"'c'", readers}},
      {"findAndModify", {"'c', remove: true", writers}},
      {"findandmodify", {"'c', update: {}", writers}},
      {"fsync", {"1", hosts}},
      {"fsyncUnlock", {"1", hosts}},
      {"getCmdLineOpts", {"1", monitors}},
      {"getDefaultRWConcern", {"1", cluster}},
      {"getLog", {"'global'", monitors}},
      {"getMore", {"1L, collection: 'c'", users}},
      {"getParameter", {"'*'", {"clusterMonitor", "backup", "restore"}}},
      {"grantPrivilegesToRole",
       {"'r', privileges: [{resource: {db: 'test', collection: 'c'}, actions: ['find']}]", managers}},
      {"grantRolesToRole", {"'r', roles: ['read']", managers}},
      {"grantRolesToUser", {"'u', roles: ['read']", managers}},
      {"hello", {"1", anybody}},
      {"isMaster", {"1", anybody}},
      {"ismaster", {"1", anybody}},
      {"hostInfo", {"1", monitors}},
      {"insert", {"'c'", inserters}},
      {"killAllSessions", {"[]", hosts}},
      {"killCursors", {"'c', cursors: [1L]", users}},
      {"killOp", {"1, op: 123456", hosts}},
      {"killSessions", {"[]", users}},
      {"listCollections", {"1", {"read", "readWrite", "dbAdmin", "clusterMonitor", "backup", "restore"}}},
      {"listCommands", {"1", anybody}},
      {"listDatabases", {"1", users}},
      {"listIndexes", {"'c'", describers}},
      {"logRotate", {"1", hosts}},
      {"ping", {"1", anybody}},
      {"planCacheClear", {"'c'", {"dbAdmin"}}},
      {"planCacheClearFilters", {"'c'", {"dbAdmin"}}},
      {"planCacheListFilters", {"'c'", {"dbAdmin"}}},
      {"profile", {"-1", {"dbAdmin"}}},
      {"refreshSessions", {"[]", users}},
      {"renameCollection", {"'test.a', to: 'test.b'", definers}},
      {"replSetGetConfig", {"1", cluster}},
      {"replSetGetStatus", {"1", cluster}},
      {"replSetInitiate", {"1", configurers}},
      {"replSetReconfig", {"{}", configurers}},
      {"revokePrivilegesFromRole",
       {"'r', privileges: [{resource: {db: 'test', collection: 'c'}, actions: ['find']}]", managers}},
      {"revokeRolesFromRole", {"'r', roles: ['read']", managers}},
      {"revokeRolesFromUser", {"'u', roles: ['read']", managers}},
      {"rolesInfo", {"1", managers}},
      {"serverStatus", {"1", {"clusterMonitor", "backup"}}},
      {"setDefaultRWConcern", {"1", configurers}},
      {"setFeatureCompatibilityVersion", {"'8.0'", configurers}},
      {"setParameter", {"1", hosts}},
      {"shutdown", {"1", hosts}},
      {"startSession", {"1", users}},
      {"top", {"1", monitors}},
      {"update", {"'c'", writers}},
      {"updateRole", {"'r'", managers}},
      {"updateUser", {"'u', pwd: 'x'", managers}},
      {"usersInfo", {"1", managers}},
      {"validate", {"'c'", {"dbAdmin"}}},
      {"whatsmyuri", {"1", anybody}},
  };
  return all;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(privileges, Guarded)

BOOST_AUTO_TEST_CASE(every_command_lets_in_exactly_the_roles_that_it_should) {
  std::multimap<std::string_view, query::Peer*> senders{
      {"stranger", &stranger()},
      {"none", &log_in_with({})},
      {"none", &log_in_with({"dbOwner"}, "elsewhere")},
  };
  for (const std::string_view role :
       {"backup", "clusterAdmin", "clusterManager", "clusterMonitor", "hostManager", "restore", "root"}) {
    senders.emplace(role, &log_in_with({role}, "admin"));
  }
  for (const std::string_view role : {"read", "readWrite", "dbAdmin", "userAdmin"}) {
    senders.emplace(role, &log_in_with({role}));
    senders.emplace(role, &log_in_with({fmt::format("{}AnyDatabase", role)}, "admin"));
  }
  for (const query::Command& command : query::all_commands()) {
    BOOST_REQUIRE_MESSAGE(expectations().contains(command.name), command.name << " has no expectation");
    const auto& [request, roles] = expectations().at(command.name);
    const bool admits_cluster_admin =
        roles.contains("clusterMonitor") || roles.contains("clusterManager") || roles.contains("hostManager");
    const char* database = command.has(query::Command::AdminOnly) ? "admin" : "test";
    for (const auto& [role, sender] : senders) {
      peer = sender;
      const bool passes = !is_refused(fmt::format("{{{}: {}, $db: '{}'}}", command.name, request, database));
      BOOST_TEST(passes == (role == "root" || roles.contains(role) || (role == "clusterAdmin" && admits_cluster_admin)),
                 command.name << " as " << role);
    }
  }
}

BOOST_AUTO_TEST_CASE(the_first_user_is_made_locally_and_closes_the_door) {
  const std::string create = "{createUser: 'first', pwd: 'x', roles: ['root'], $db: 'admin'}";
  stranger(false);
  BOOST_TEST(is_refused(create));
  stranger();
  BOOST_TEST(is_refused("{find: 'c'}"));
  run(create);
  BOOST_TEST(is_refused("{createUser: 'second', pwd: 'x', roles: ['root'], $db: 'admin'}"));
}

BOOST_AUTO_TEST_CASE(a_user_administrator_gives_only_the_roles_of_the_own_database) {
  log_in_with({"userAdmin"});
  run("{createUser: 'u', pwd: 'x', roles: ['read']}");

  BOOST_TEST(is_refused("{createUser: 'v', pwd: 'x', roles: [{role: 'root', db: 'admin'}]}"));
  BOOST_TEST(is_refused("{updateUser: 'u', roles: [{role: 'root', db: 'admin'}]}"));
  BOOST_TEST(is_refused("{grantRolesToUser: 'u', roles: [{role: 'read', db: 'other'}]}"));
}

BOOST_AUTO_TEST_CASE(a_custom_role_gives_its_privileges_and_those_it_inherits_from_the_next_command_on) {
  run("{createRole: 'inner', privileges: [{resource: {db: 'test', collection: 'c'}, actions: ['find']}], roles: []}");
  run("{createRole: 'outer', privileges: [{resource: {db: 'test', collection: ''}, actions: ['insert']}], roles: "
      "['inner']}");
  BOOST_TEST(error_from("{grantRolesToRole: 'inner', roles: ['outer']}") == ErrorCode::InvalidRoleModification);
  log_in_with({"outer"});
  BOOST_TEST(!is_refused("{find: 'c'}"));
  BOOST_TEST(!is_refused("{insert: 'd', documents: [{}]}"));
  BOOST_TEST(is_refused("{find: 'd'}"));
  BOOST_TEST(is_refused("{insert: 'd', documents: [{}], $db: 'other'}"));
  BOOST_TEST(at(run("{connectionStatus: 1, showPrivileges: true}"), "authInfo.authenticatedUserPrivileges")
                 .as_array()
                 .size() == 2U);

  as_program(
      "{revokePrivilegesFromRole: 'outer', privileges: [{resource: {db: 'test', collection: ''}, actions: "
      "['insert']}]}");
  BOOST_TEST(is_refused("{insert: 'd', documents: [{}]}"));
  as_program("{dropRole: 'inner'}");
  BOOST_TEST(is_refused("{find: 'c'}"));

  // A new role of the same name belongs to nobody.
  as_program("{createRole: 'inner', privileges: [], roles: ['read']}");
  BOOST_TEST(is_refused("{find: 'c'}"));
}

BOOST_AUTO_TEST_CASE(a_role_cannot_reach_beyond_its_database_or_its_maker) {
  log_in_with({"userAdmin"});
  for (const char* rest : {"privileges: [], roles: [{role: 'root', db: 'admin'}]",
                           "privileges: [{resource: {db: 'other', collection: ''}, actions: ['find']}], roles: []",
                           "privileges: [{resource: {cluster: true}, actions: ['shutdown']}], roles: []"}) {
    BOOST_TEST(error_from(fmt::format("{{createRole: 'r', {}}}", rest)) != no_error, rest);
  }
  BOOST_TEST(run("{rolesInfo: 1}")["roles"] == value("[]"));
}

BOOST_AUTO_TEST_CASE(what_a_pipeline_names_is_checked_at_any_depth) {
  const auto refuses = [&](std::string_view stage) {
    return is_refused(fmt::format("{{aggregate: 'c', pipeline: [{}], cursor: {{}}}}", stage));
  };
  log_in_with({"read"});
  BOOST_TEST(refuses("{$out: 'd'}"));
  BOOST_TEST(refuses("{$merge: 'd'}"));
  BOOST_TEST(is_refused(
      "{aggregate: 1, pipeline: [{$changeStream: {allChangesForCluster: true}}], cursor: {}, $db: 'admin'}"));
  BOOST_TEST(is_refused("{aggregate: 1, pipeline: [{$currentOp: {allUsers: true}}], cursor: {}, $db: 'admin'}"));
  log_in_with({"readWrite"});
  BOOST_TEST(!refuses("{$out: 'd'}"));
  BOOST_TEST(refuses("{$out: {db: 'other', coll: 'd'}}"));
  BOOST_TEST(refuses("{$merge: {into: {db: 'other', coll: 'd'}}}"));
  BOOST_TEST(is_refused("{renameCollection: 'other.c', to: 'test.d', $db: 'admin'}"));
  BOOST_TEST(is_refused("{insert: 'c', documents: [{}], bypassDocumentValidation: true}"));

  log_in_with({"dbAdmin"});
  for (const char* reading :
       {"{$unionWith: 'c'}", "{$facet: {a: [{$lookup: {from: 'c', pipeline: [], as: 'x'}}]}}",
        "{$graphLookup: {from: 'c', startWith: 1, connectFromField: 'a', connectToField: 'b', as: 'x'}}"}) {
    BOOST_TEST(
        is_refused(fmt::format("{{aggregate: 1, pipeline: [{{$documents: [{{}}]}}, {}], cursor: {{}}}}", reading)),
        reading);
  }
  as_program("{create: 'v', viewOn: 'c', pipeline: []}");
  BOOST_TEST(is_refused("{find: 'v'}"));
  BOOST_TEST(refuses("{$match: {}}"));
}

BOOST_AUTO_TEST_CASE(a_cursor_belongs_to_its_user_and_stops_with_the_role) {
  fill(5, [](int /*id*/, bson::Builder& /*fields*/) {});
  query::Peer& owner = log_in_with({"read"});
  const std::int64_t id = at(run("{find: 'c', batchSize: 1}"), "cursor.id").as_int64();
  const std::string more = fmt::format("{{getMore: {}L, collection: 'c', batchSize: 1}}", id);

  log_in_with({"read"});
  BOOST_TEST(is_refused(more));
  reply_to(document(fmt::format("{{killCursors: 'c', cursors: [{}L]}}", id)));
  peer = &owner;
  BOOST_TEST(at(run(more), "cursor.nextBatch") == value("[{_id: 1}]"));
  as_program("{updateUser: '0', roles: [], $db: 'admin'}");
  BOOST_TEST(is_refused(more));
}

BOOST_AUTO_TEST_CASE(the_same_session_id_is_another_session_for_another_user) {
  query::Peer& owner = log_in_with({"readWrite"});
  run("{insert: 'c', documents: [{_id: 1}], " + starting('A', 1) + "}");

  log_in_with({"readWrite"});
  BOOST_TEST(error_of([&] { commit('A', 1); }) == ErrorCode::NoSuchTransaction);
  run("{killSessions: [], $db: 'admin'}");
  peer = &owner;
  commit('A', 1);
  BOOST_TEST(find() == value("[{_id: 1}]"));
}

BOOST_AUTO_TEST_CASE(listings_show_only_what_the_user_may_see) {
  insert("{}");
  run("{create: 'c', $db: 'other'}");
  log_in_with({"read"});

  BOOST_TEST(run("{listDatabases: 1, nameOnly: true, $db: 'admin'}")["databases"] == value("[{name: 'test'}]"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace sheaf::test
