#include <set>

#include "engine/base/fail.h"
#include "query/commands/sessions/commands.h"
#include "query/service/auth/qualified_name.h"
#include "query/service/auth/user.h"
#include "query/service/operation.h"

namespace sheaf::query {
namespace {

bson::ArrayView read_list(Operation& operation) {
  if (!operation.subject.is_array() && !operation.subject.is_nullish())
    fail(ErrorCode::TypeMismatch, "{} takes an array", operation.name);
  operation.arguments.finish();
  return operation.subject.is_array() ? operation.subject.as_array() : bson::ArrayView();
}

std::set<txn::SessionId> read_session_ids(Operation& operation) {
  std::set<txn::SessionId> ids;
  for (const bson::ValueView lsid : read_list(operation)) ids.insert(operation.parse_session_id(lsid));
  return ids;
}

using SessionTest = std::function<bool(const txn::SessionId&)>;

void kill_cursors(Instance& instance, const SessionTest& should_kill) {
  instance.cursors.kill_where([&](const CursorOwner& owner) { return owner.session && should_kill(*owner.session); });
}

// The request that asks goes on, although it may be in such a session itself.
void kill_sessions(Operation& operation, const SessionTest& should_kill) {
  operation.instance.sessions.kill_where(should_kill);
  operation.instance.activities.visit([&](const Activity& activity) {
    const Activity::RequestInfo& info = activity.info;
    if (info.session && should_kill(*info.session) && &activity != &operation.activity) {
      info.interrupt->trigger(ErrorCode::Interrupted);
    }
  });
  kill_cursors(operation.instance, should_kill);
}

}  // namespace

void run_commit_transaction(Operation& operation, bson::Builder& /*reply*/) {
  operation.arguments.ignore({"recoveryToken"});
  operation.arguments.finish();
  operation.session->commit_transaction();
}

void run_abort_transaction(Operation& operation, bson::Builder& /*reply*/) {
  operation.arguments.ignore({"recoveryToken"});
  operation.session->abort_transaction();
}

void run_start_session(Operation& operation, bson::Builder& reply) {
  const txn::SessionId id{.uuid = bson::generate_uuid(), .owner = operation.rights.owner()};
  operation.instance.sessions.check_out(id, operation.interrupt,
                                        operation.instance.parameters.max_sessions);  // So that it is listed.
  reply.open_document("id").add("id", bson::uuid_value(id.uuid)).close();
  reply.add("timeoutMinutes", bson::Value::narrowest(operation.instance.parameters.session_timeout_minutes));
}

void run_refresh_sessions(Operation& operation, bson::Builder& /*reply*/) {
  for (const txn::SessionId& id : read_session_ids(operation)) operation.instance.sessions.refresh(id);
}

void run_end_sessions(Operation& operation, bson::Builder& /*reply*/) {
  const std::set<txn::SessionId> ids = read_session_ids(operation);
  for (const txn::SessionId& id : ids) operation.instance.sessions.end(id);
  kill_cursors(operation.instance, [&](const txn::SessionId& id) { return ids.contains(id); });
}

// An empty list means all the sessions that the user may kill.
void run_kill_sessions(Operation& operation, bson::Builder& /*reply*/) {
  const std::set<txn::SessionId> ids = read_session_ids(operation);
  const Rights& rights = operation.rights;
  kill_sessions(operation, [&](const txn::SessionId& id) {
    return ids.empty() ? id.owner == rights.owner() || rights.has(Action::KillAnySession) : ids.contains(id);
  });
}

// A list names the users whose sessions are to go.
void run_kill_all_sessions(Operation& operation, bson::Builder& /*reply*/) {
  const bson::ArrayView users = read_list(operation);
  std::set<std::uint64_t> owners;
  for (const bson::ValueView entry : users) {
    const auto [database, name] = QualifiedName::parse(entry, "user", operation.database);
    if (const auto user = User::find(*operation.reader(), database, name)) owners.insert(user->number);
  }
  kill_sessions(operation, [&](const txn::SessionId& id) { return users.empty() || owners.contains(id.owner); });
}

}  // namespace sheaf::query
