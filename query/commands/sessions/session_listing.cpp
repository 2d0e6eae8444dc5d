#include "query/commands/sessions/session_listing.h"

#include <map>
#include <set>

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/service/auth/qualified_name.h"
#include "query/service/auth/user.h"
#include "query/service/operation.h"

namespace sheaf::query {

std::vector<bson::Document> list_sessions(Operation& operation, bson::DocumentView given) {
  Arguments options(given, "a listing of sessions");
  const bool of_all_users = options.flag("allUsers");
  const std::optional<bson::ArrayView> users = options.array("users");
  options.finish();
  if (of_all_users && users) fail(ErrorCode::UnsupportedFormat, "a listing of sessions takes either allUsers or users");

  const auto reader = operation.reader();
  const std::uint64_t self = operation.rights.owner();
  std::set<std::uint64_t> owners;
  if (!users) owners.insert(self);
  bool is_of_others = of_all_users;
  for (const bson::ValueView entry : users.value_or(bson::ArrayView())) {
    const auto [database, name] = QualifiedName::parse(entry, "user", operation.database);
    const std::optional<User> user = User::find(*reader, database, name);
    if (user) owners.insert(user->number);
    is_of_others = is_of_others || !user || user->number != self;
  }
  if (is_of_others) operation.rights.require(Action::ListSessions);

  std::map<std::uint64_t, std::string> names;
  for (const User& user : User::list(*reader)) names[user.number] = fmt::format("{}@{}", user.name, user.database);
  std::vector<bson::Document> rows;
  for (const auto& [session, used_ms] : operation.instance.sessions.list()) {
    if (!of_all_users && !owners.contains(session.owner)) continue;
    const std::string& name = names[session.owner];
    bson::Builder row;
    row.open_document("_id")
        .add("id", bson::uuid_value(session.uuid))
        .add("uid", bson::Value(bson::Binary{.subtype = 0, .bytes = sha256(name)}))
        .close();
    row.add("lastUse", bson::Value(bson::Date{wall_ms() - (steady_ms() - used_ms)}));
    if (!name.empty()) row.open_document("user").add("name", name).close();
    rows.push_back(row.finish());
  }
  return rows;
}

}  // namespace sheaf::query
