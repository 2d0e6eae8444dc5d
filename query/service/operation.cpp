#include "query/service/operation.h"

#include "engine/base/clock.h"
#include "engine/base/fail.h"
#include "query/service/auth/peer.h"

namespace sheaf::query {

Operation::Operation(Instance& instance, const Request& request)
    : instance(instance),
      sequences(request.sequences),
      peer(request.peer),
      rights(request.peer),
      activity(instance.activities, instance.contention),
      interrupt(&instance.shutdown, request.caller, &activity) {}

void Operation::read_command(bson::DocumentView given) {
  command = given;
  name = command.front().name;
  arguments.reset(command, name);
  subject = arguments.any(name);
}

void Operation::authorize(const Command& found) {
  if (rights.are_checked()) {
    txn::Transaction users(instance.engine);
    const bool is_exempt = found.has(Command::BeforeFirstUser) && peer->route.is_local && !User::any_exists(users);
    const bool names_collection = is_on_collection(found.action) && subject.is_string();
    if (!is_exempt) rights.require(found.action, database, names_collection ? subject.as_string() : "");
  }
  row = &found;
}

void Operation::require_subject() const {
  if (subject.is_nullish()) fail(ErrorCode::IDLFailedToParse, "{} needs a value", name);
}

const Peer& Operation::require_peer() const {
  if (peer == nullptr) fail(ErrorCode::CommandNotSupported, "{} needs a server", name);
  return *peer;
}

QuerySettings Operation::query_settings() {
  QuerySettings settings = instance.parameters.query_settings();
  settings.trace = &trace;
  return settings;
}

Namespace Operation::target() const {
  if (!subject.is_string()) {
    fail(row->has(Command::OldStyleName) ? ErrorCode::InvalidNamespace : ErrorCode::TypeMismatch,
         "{} takes the name of a collection", name);
  }
  Namespace named(database, subject.as_string());
  named.check_collection_name();
  return named;
}

void Operation::check_may_create() const {
  if (in_transaction && session->has_read_level()) {
    fail(ErrorCode::InvalidOptions, "{} needs a transaction with the read concern local", name);
  }
}

std::vector<bson::DocumentView> Operation::documents(std::string_view field) {
  for (const Request::Sequence& sequence : sequences) {
    if (sequence.name == field) return sequence.documents;
  }
  std::vector<bson::DocumentView> found;
  for (const bson::ValueView element : arguments.required(field, &Arguments::array)) {
    if (!element.is_document()) fail(ErrorCode::TypeMismatch, "{}: '{}' must hold documents", name, field);
    found.push_back(element.as_document());
  }
  return found;
}

std::shared_ptr<txn::Transaction> Operation::reader() const {
  if (in_transaction) return session->transaction();
  txn::Engine& engine = instance.engine;
  const txn::SnapshotPtr snapshot =
      read_concern.at_time ? engine.snapshots().at(read_concern.at_time->bits) : engine.snapshots().latest();
  if (read_concern.needs_durable_data()) engine.sync().wait_for(snapshot->time);
  if (read_concern.level == ReadConcern::Level::Snapshot) engine.snapshots().retain(snapshot, steady_ms());
  return std::make_shared<txn::Transaction>(engine, snapshot);
}

void Operation::check_may_write() const {
  if (instance.engine.is_read_only() || (peer != nullptr && peer->only_reads))
    fail(ErrorCode::IllegalOperation, "the store was opened read-only");
}

WriteContext Operation::writer() {
  check_may_write();
  return {.catalog = instance.catalog,
          .interrupt = interrupt,
          .settings = query_settings(),
          .open_transaction = in_transaction ? session->transaction().get() : nullptr,
          .retryable = in_transaction ? nullptr : session};
}

std::unique_ptr<Cursor> Operation::new_cursor(std::string cursor_name) {
  auto cursor = std::make_unique<Cursor>(
      CursorOwner{
          .name = std::move(cursor_name), .user = rights.owner(), .session = session_id, .transaction = reader()},
      instance.catalog, interrupt, query_settings());
  cursor->needs_durable_data = read_concern.needs_durable_data();
  if (!in_transaction && read_concern.level == ReadConcern::Level::Snapshot) {
    cursor->snapshot_time = bson::Timestamp{cursor->context.transaction.snapshot()->time};
  }
  return cursor;
}

txn::SessionId Operation::parse_session_id(bson::ValueView lsid) const {
  if (!lsid.is_document()) fail(ErrorCode::TypeMismatch, "a session is a document with an id");
  const bson::ValueView id = lsid.as_document()["id"];
  if (id.is_missing()) fail(ErrorCode::IDLFailedToParse, "a session needs an id");
  if (id.type() != bson::Type::Binary || id.as_binary().subtype != bson::Binary::uuid_subtype) {
    fail(ErrorCode::TypeMismatch, "a session's id must be a UUID");
  }
  if (id.as_binary().bytes.size() != sizeof(bson::Uuid)) fail(ErrorCode::InvalidUUID, "a UUID has 16 bytes");
  return {.uuid = load<bson::Uuid>(id.as_binary().bytes.data()), .owner = rights.owner()};
}

}  // namespace sheaf::query
