#include <set>

#include "engine/fail.h"
#include "query/command/commands.h"
#include "query/command/operation.h"

namespace sheaf::query {
namespace {

bson::ArrayView read_list(Operation& operation) {
  if (!operation.subject.is_array()) fail(ErrorCode::TypeMismatch, "{} takes an array", operation.name);
  operation.arguments.finish();
  return operation.subject.as_array();
}

std::set<txn::SessionId> read_session_ids(Operation& operation) {
  std::set<txn::SessionId> ids;
  for (const bson::ValueView lsid : read_list(operation)) ids.insert(parse_session_id(lsid));
  return ids;
}

void kill_cursors_of(const std::set<txn::SessionId>& ids, Instance& instance) {
  instance.cursors.kill_where([&](const CursorOwner& owner) { return owner.session && ids.contains(*owner.session); });
}

void kill_all(Instance& instance) {
  instance.sessions.kill_all();
  instance.cursors.kill_where([](const CursorOwner& owner) { return owner.session.has_value(); });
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
  reply.open_document("id").add("id", bson::uuid_value(bson::generate_uuid())).close();
  reply.add("timeoutMinutes", bson::Value::narrowest(operation.instance.parameters.session_timeout_minutes));
}

void run_refresh_sessions(Operation& operation, bson::Builder& /*reply*/) {
  for (const txn::SessionId& id : read_session_ids(operation)) operation.instance.sessions.refresh(id);
}

void run_end_sessions(Operation& operation, bson::Builder& /*reply*/) {
  const std::set<txn::SessionId> ids = read_session_ids(operation);
  for (const txn::SessionId& id : ids) operation.instance.sessions.end(id);
  kill_cursors_of(ids, operation.instance);
}

void run_kill_sessions(Operation& operation, bson::Builder& /*reply*/) {
  const std::set<txn::SessionId> ids = read_session_ids(operation);
  if (ids.empty()) return kill_all(operation.instance);
  for (const txn::SessionId& id : ids) operation.instance.sessions.kill(id);
  operation.instance.activities.visit([&](const Activity& activity) {
    const Activity::Facts& facts = activity.facts;
    if (facts.session && ids.contains(*facts.session)) facts.interrupt->trigger(ErrorCode::Interrupted);
  });
  kill_cursors_of(ids, operation.instance);
}

void run_kill_all_sessions(Operation& operation, bson::Builder& /*reply*/) {
  // A list names users, and no session has one.
  if (read_list(operation).empty()) kill_all(operation.instance);
}

}  // namespace sheaf::query
