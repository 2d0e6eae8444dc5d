#include "query/service/common_fields.h"

#include "engine/base/fail.h"
#include "engine/bson/number.h"
#include "query/service/auth/peer.h"
#include "query/service/strict_api.h"

namespace sheaf::query {
namespace {

using Level = ReadConcern::Level;

void check_session_use(const Command& command, const SessionFields& fields, std::string_view database) {
  if (fields.in_transaction) {
    if (!command.has(Command::InTransaction) || database == "config" || database == "local") {
      fail(ErrorCode::OperationNotSupportedInTransaction, "{} on {} cannot run in a transaction", command.name,
           database);
    }
    if (fields.starts_transaction && (command.has(Command::EndsTransaction) || command.has(Command::NeverFirst))) {
      fail(ErrorCode::OperationNotSupportedInTransaction, "{} cannot start a transaction", command.name);
    }
  } else if (command.has(Command::EndsTransaction)) {
    fail(fields.number ? ErrorCode::TxnNumberWithoutTransaction : ErrorCode::CommandFailed,
         "{} needs a transaction's lsid, txnNumber and autocommit", command.name);
  } else if (fields.number && !command.has(Command::Retryable)) {
    fail(ErrorCode::TxnNumberWithoutTransaction,
         "{} is not a retryable write, so its txnNumber needs autocommit: false", command.name);
  }
}

void read_time_limit(Operation& operation) {
  const bson::ValueView limit = operation.arguments.any("maxTimeMS");
  if (limit.is_missing()) return;
  if (!limit.is_number() && !limit.is_nullish()) fail(ErrorCode::TypeMismatch, "maxTimeMS is a number");
  const bool is_decimal = limit.type() == bson::Type::Decimal;
  const std::int64_t milliseconds =
      (is_decimal ? bson::coerce_to_integer(limit) : bson::exact_integer(limit)).value_or(-1);
  if (milliseconds < 0 || milliseconds > INT32_MAX) {
    fail(ErrorCode::BadValue, "maxTimeMS is a whole number from 0 to {}", INT32_MAX);
  }
  if (milliseconds == 0) return;
  operation.time_limit_ms = milliseconds;
  // On getMore, maxTimeMS is how long to wait for new data, and the time limit is the cursor's.
  if (operation.name != "getMore") operation.interrupt.set_time_limit(milliseconds);
}

// A client may know of a later time than the store, if a crash has taken back commits that were not durable.
bson::Timestamp latest_known_time(Operation& operation) {
  const bson::ValueView gossip = operation.arguments.any("$clusterTime");
  const bson::ValueView time = gossip.is_document() ? gossip.as_document()["clusterTime"] : bson::ValueView();
  return {std::max(operation.instance.engine.snapshots().latest_time(),
                   time.type() == bson::Type::Timestamp ? time.as_timestamp().bits : 0)};
}

void read_concerns(Operation& operation, const Command& command, const SessionFields& fields) {
  const DefaultConcerns& defaults = operation.instance.default_concerns;
  const bool has_default_level = command.has(Command::Reads) && !fields.in_transaction;
  operation.write_concern.is_durable = defaults.is_durable;
  if (has_default_level) operation.read_concern.level = defaults.read_level;

  if (const auto given = operation.arguments.document("writeConcern")) {
    if (!given->empty()) operation.write_concern = WriteConcern::parse(*given);
    if (!command.has(Command::Writes)) fail(ErrorCode::InvalidOptions, "{} takes no writeConcern", command.name);
    if (fields.in_transaction && !command.has(Command::EndsTransaction)) {
      fail(ErrorCode::InvalidOptions, "in a transaction only the commit and the abort take a writeConcern");
    }
  }
  const auto given = operation.arguments.document("readConcern");
  if (!given || given->empty()) return;
  operation.read_concern = ReadConcern::parse(*given, latest_known_time(operation));
  if (has_default_level && !given->contains("level")) operation.read_concern.level = defaults.read_level;
  const Level level = operation.read_concern.level;
  if (fields.in_transaction) {
    if (!fields.starts_transaction) {
      fail(ErrorCode::InvalidOptions, "only a transaction's first command takes a readConcern");
    }
    if (level == Level::Available || level == Level::Linearizable) {
      fail(ErrorCode::InvalidOptions, "a transaction's read concern is local, majority, snapshot or serializable");
    }
    if (operation.read_concern.at_time) {
      fail(ErrorCode::NotImplemented, "a transaction cannot start at an atClusterTime");
    }
  } else if (level != Level::Local && !command.has(Command::Reads)) {
    fail(ErrorCode::InvalidOptions, "{} takes no read concern but local", command.name);
  }
}

void read_api_version(Operation& operation) {
  Arguments& arguments = operation.arguments;
  const auto version = arguments.string("apiVersion");
  const auto is_strict = arguments.boolean("apiStrict");
  const auto refuses_deprecated = arguments.boolean("apiDeprecationErrors");  // Version 1 deprecates nothing.
  if (version && *version != "1") fail(ErrorCode::APIVersionError, "the only API version is \"1\"");
  if (!version && (is_strict || refuses_deprecated))
    fail(ErrorCode::APIOptionWithoutVersion, "apiStrict and apiDeprecationErrors need apiVersion");
  if (is_strict.value_or(false)) check_strict_api(operation.command);
}

// Every mode reads the only copy.
void read_preference(Arguments& arguments) {
  const std::optional<bson::DocumentView> preference = arguments.document("$readPreference");
  if (preference && !preference->contains("mode")) fail(ErrorCode::IDLFailedToParse, "$readPreference needs a mode");
}

// The commands that can run long and whose only effect is their reply. A write goes on without its client, which need
// not even wait for it. aggregate may be either, and decides for itself.
bool only_replies(const Command& command) {
  return (command.has(Command::Reads) && !command.has(Command::Writes)) || command.has(Command::OnlyReplies);
}

}  // namespace

SessionFields read_session_fields(Operation& operation) {
  Arguments& arguments = operation.arguments;
  if (const bson::ValueView lsid = arguments.any("lsid"); !lsid.is_nullish()) {
    operation.session_id = operation.parse_session_id(lsid);
  }
  const bson::ValueView given = arguments.any("txnNumber");
  if (!given.is_missing() && given.type() != bson::Type::Int64) fail(ErrorCode::TypeMismatch, "txnNumber is a long");
  const auto number = given.is_missing() ? std::nullopt : std::optional(given.as_int64());
  if (number.value_or(0) < 0) fail(ErrorCode::InvalidOptions, "txnNumber cannot be negative");
  const auto autocommit = arguments.boolean("autocommit");
  const auto start = arguments.boolean("startTransaction");
  if (number && !operation.session_id) fail(ErrorCode::InvalidOptions, "txnNumber needs lsid");
  if (autocommit && (*autocommit || !number)) {
    fail(ErrorCode::InvalidOptions, "autocommit is false, and needs txnNumber");
  }
  if (start && (!*start || !autocommit)) {
    fail(ErrorCode::InvalidOptions, "startTransaction is true, and needs autocommit");
  }
  return {.number = number, .in_transaction = autocommit.has_value(), .starts_transaction = start.has_value()};
}

void read_common_options(Operation& operation, const Command& command, const SessionFields& fields) {
  check_session_use(command, fields, operation.database);
  operation.arguments.refuse_null({"writeConcern", "$readPreference"});
  read_time_limit(operation);
  if (operation.peer != nullptr && only_replies(command)) {
    operation.interrupt.stop_on_disconnect(operation.peer->disconnect_probe);
  }
  read_concerns(operation, command, fields);
  read_api_version(operation);
  read_preference(operation.arguments);
  operation.arguments.ignore({"$clusterTime", "comment"});
  if (operation.peer != nullptr && operation.peer->names_callers) operation.arguments.ignore({"$caller"});
}

}  // namespace sheaf::query
