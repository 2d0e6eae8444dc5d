#include "engine/bson/number.h"
#include "engine/fail.h"
#include "query/command/commands.h"
#include "query/command/operation.h"
#include "query/command/replies.h"

namespace sheaf::query {
namespace {

using Level = ReadConcern::Level;

// What a request says about its transaction or retryable write.
struct SessionFields {
  std::optional<std::int64_t> number;
  bool in_transaction = false;
  bool starts_transaction = false;
};

SessionFields read_session_fields(Operation& operation) {
  Arguments& arguments = operation.arguments;
  if (const bson::ValueView lsid = arguments.any("lsid"); !lsid.is_missing()) {
    operation.session_id = parse_session_id(lsid);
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

void check_session_use(const Command& command, const SessionFields& fields, std::string_view database) {
  if (fields.in_transaction) {
    if (!command.has(Command::InTransaction) || database == "config" || database == "local") {
      fail(ErrorCode::OperationNotSupportedInTransaction, "{} on {} cannot run in a transaction", command.name,
           database);
    }
    if (fields.starts_transaction && (command.has(Command::EndsTransaction) || command.run == run_kill_cursors)) {
      fail(ErrorCode::OperationNotSupportedInTransaction, "{} cannot start a transaction", command.name);
    }
  } else if (command.has(Command::EndsTransaction)) {
    fail(fields.number ? ErrorCode{50768} : ErrorCode::CommandFailed,
         "{} needs a transaction's lsid, txnNumber and autocommit", command.name);
  } else if (fields.number && !command.has(Command::Retryable)) {
    fail(ErrorCode{50768}, "{} is not a retryable write, so its txnNumber needs autocommit: false", command.name);
  }
}

void read_time_limit(Operation& operation) {
  const bson::ValueView limit = operation.arguments.any("maxTimeMS");
  if (limit.is_nullish()) return;
  if (!limit.is_number()) fail(ErrorCode::TypeMismatch, "maxTimeMS is a number");
  const std::int64_t milliseconds = bson::exact_integer(limit).value_or(-1);
  if (milliseconds < 0 || milliseconds > INT32_MAX) {
    fail(ErrorCode::BadValue, "maxTimeMS is a whole number from 0 to {}", INT32_MAX);
  }
  if (milliseconds == 0) return;
  operation.time_limit_ms = milliseconds;
  // On getMore it is how long to wait for new data, and the limit is the cursor's.
  if (operation.name != "getMore") operation.interrupt.set_time_limit(milliseconds);
}

void read_concerns(Operation& operation, const Command& command, const SessionFields& fields) {
  if (const auto given = operation.arguments.document("writeConcern")) {
    operation.write_concern = WriteConcern::parse(*given);
    if (!command.has(Command::Writes)) fail(ErrorCode::InvalidOptions, "{} takes no writeConcern", command.name);
    if (fields.in_transaction && !command.has(Command::EndsTransaction)) {
      fail(ErrorCode::InvalidOptions, "in a transaction only the commit and the abort take a writeConcern");
    }
  }
  const auto given = operation.arguments.document("readConcern");
  if (!given || given->empty()) return;
  operation.read_concern = ReadConcern::parse(*given);
  const Level level = operation.read_concern.level;
  if (fields.in_transaction) {
    if (!fields.starts_transaction) {
      fail(ErrorCode::InvalidOptions, "only a transaction's first command takes a readConcern");
    }
    if (level == Level::Available || level == Level::Linearizable) {
      fail(ErrorCode::InvalidOptions, "a transaction's read concern is local, majority or snapshot");
    }
    if (operation.read_concern.at_time) {
      fail(ErrorCode::NotImplemented, "a transaction cannot start at an atClusterTime");
    }
  } else if (level != Level::Local && !command.has(Command::Reads)) {
    fail(ErrorCode::InvalidOptions, "{} takes no read concern but local", command.name);
  }
}

void read_api_version(Arguments& arguments) {
  const auto version = arguments.string("apiVersion");
  if (version && *version != "1") fail(ErrorCode::APIVersionError, "the only API version is \"1\"");
  arguments.ignore({"apiStrict", "apiDeprecationErrors"});
}

// Runs one request from its first field to its last.
class Dispatch {
 public:
  Dispatch(Instance& instance, const Request& request) : request_(request), operation_(instance, request) {}

  void run(bson::Builder& reply) {
    try {
      admit();
      execute(reply);
      reply.add("ok", 1.0);
    } catch (const Error& error) {
      report(error, reply);
    } catch (const std::exception& error) {
      report(Error(ErrorCode::InternalError, error.what()), reply);
    }
    checkout_ = {};
    settle(reply);
  }

 private:
  void admit() {
    operation_.read_command(request_.command);
    const Command& command = find_command(operation_.name);
    Arguments& arguments = operation_.arguments;
    operation_.database = arguments.required("$db", &Arguments::string);
    check_database_name(operation_.database);
    if (command.has(Command::AdminOnly) && operation_.database != "admin") {
      fail(ErrorCode::Unauthorized, "{} runs only on the admin database", command.name);
    }
    for (const Request::Sequence& sequence : request_.sequences) {
      if (command.has(Command::Retryable) && is_batch_field(sequence.name)) continue;
      fail(ErrorCode::IDLUnknownField, "{} takes no document sequence '{}'", command.name, sequence.name);
    }
    fields_ = read_session_fields(operation_);
    check_session_use(command, fields_, operation_.database);
    read_time_limit(operation_);
    read_concerns(operation_, command, fields_);
    read_api_version(arguments);
    arguments.ignore({"$clusterTime", "$readPreference", "comment"});
    operation_.instance.shutdown.check();
    command_ = &command;
    if (fields_.number) {
      join_session(*fields_.number);
    } else if (operation_.session_id) {
      listed_.emplace(operation_.instance.running, *operation_.session_id, operation_.interrupt);
    }
  }

  bool is_batch_field(std::string_view field) const {
    const std::string_view name = operation_.name;
    return (name == "insert" && field == "documents") || (name == "update" && field == "updates") ||
           (name == "delete" && field == "deletes") || (name == "bulkWrite" && (field == "ops" || field == "nsInfo"));
  }

  void join_session(std::int64_t number) {
    checkout_ = operation_.instance.sessions.check_out(*operation_.session_id, operation_.interrupt);
    txn::Session& session = *checkout_.get();
    if (!fields_.in_transaction) {
      session.begin_retryable_write(number);
    } else if (fields_.starts_transaction) {
      session.begin_transaction(number, operation_.read_concern.level != Level::Local);
    } else {
      session.continue_transaction(number, command_->run == run_commit_transaction);
    }
    if (const auto& transaction = session.transaction()) transaction->set_caller(request_.caller);
    operation_.session = &session;
    operation_.in_transaction = fields_.in_transaction;
  }

  void execute(bson::Builder& reply) {
    command_->run(operation_, reply);
    operation_.arguments.finish();
    if (!operation_.in_transaction) return;
    if (operation_.has_write_errors) operation_.session->abort_transaction();
    // The first statement fixes the snapshot, even if it read nothing.
    if (const auto& transaction = operation_.session->transaction()) transaction->snapshot();
  }

  void report(const Error& error, bson::Builder& reply) {
    // A command that was malformed has not touched the transaction.
    const bool has_run = operation_.arguments.is_finished() || fields_.starts_transaction;
    if (operation_.in_transaction && has_run) operation_.session->abort_transaction();
    reply.reset();
    if (const std::string_view label = label_for(error.code()); !label.empty()) {
      reply.open_array("errorLabels").push(label).close();
    }
    add_failure(error, reply);
  }

  // What tells a driver that it may try again.
  std::string_view label_for(ErrorCode code) const {
    switch (code) {
      case ErrorCode::InterruptedAtShutdown:
        if (!fields_.number) return {};
        return fields_.in_transaction && !ends_transaction() ? "TransientTransactionError" : "RetryableWriteError";
      case ErrorCode::WriteConflict:
      case ErrorCode::LockTimeout:
      case ErrorCode::NoSuchTransaction:
      case ErrorCode::TransactionExceededLifetimeLimitSeconds:
        return fields_.in_transaction ? "TransientTransactionError" : "";
      default:
        return {};
    }
  }

  bool ends_transaction() const {
    return operation_.name == "commitTransaction" || operation_.name == "abortTransaction";
  }

  // Even a reply that changed nothing, such as a duplicate key error or a replay, may rest on another's commit. So a
  // write waits for all that has been committed so far. Statements in a transaction and aborts promise nothing.
  void settle(bson::Builder& reply) {
    txn::Engine& engine = operation_.instance.engine;
    const txn::Timestamp time = engine.snapshots().latest_time();
    const bool promises = fields_.in_transaction ? command_ != nullptr && command_->run == run_commit_transaction
                                                 : command_ != nullptr && command_->has(Command::Writes);
    std::optional<Error>& failure = operation_.write_concern.unsatisfiable;
    try {
      if (promises && operation_.write_concern.is_durable && !operation_.only_reads) engine.sync().wait_for(time);
    } catch (const Error& error) {
      failure = error;
    }
    if (failure && command_ != nullptr) {
      add_error_fields(*failure, reply.open_document("writeConcernError"));
      reply.close();
    }
    add_cluster_time({time}, reply);
  }

  const Request& request_;
  Operation operation_;
  SessionFields fields_;
  const Command* command_ = nullptr;  // Set once the request has been admitted.
  txn::SessionTable::Checkout checkout_;
  std::optional<RunningRequests::Entry> listed_;
};

}  // namespace

void run_command(Instance& instance, const Request& request, bson::Builder& reply) {
  reply.reset();
  Dispatch(instance, request).run(reply);
}

}  // namespace sheaf::query
