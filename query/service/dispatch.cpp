#include "query/service/dispatch.h"

#include "engine/base/fail.h"
#include "query/access/subject.h"
#include "query/service/auth/peer.h"
#include "query/service/common_fields.h"
#include "query/service/replies.h"
#include "query/service/request_report.h"

namespace sheaf::query {
namespace {

using Level = ReadConcern::Level;

// Runs one request from its first field to its last.
class Dispatch {
 public:
  Dispatch(Instance& instance, const Request& request, CommandFinder& find_command)
      : request_(request), find_command_(find_command), operation_(instance, request) {}

  void run(bson::Builder& reply) {
    try {
      attempt(reply);
      checkout_ = {};
      wait_until_durable(reply);
    } catch (const std::bad_alloc&) {
      // A statement whose reply is lost may have been left halfway, or may be sent again.
      if (found_open_) abort_transaction();
      report(out_of_memory(), reply);
      checkout_ = {};
      wait_until_durable(reply);
    }
    try {
      if (command_ != nullptr) report_request(operation_, reply.size());
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the reply matters more than the line.
    }
  }

 private:
  void attempt(bson::Builder& reply) try {
    admit();
    execute(reply);
    reply.add("ok", 1.0);
  } catch (const Error& error) {
    // The cleaning up after a commit in doubt is refused too, and its error must not hide the doubt.
    report(has_committed() && operation_.instance.engine.store().is_abandoned() ? out_of_memory() : error, reply);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    report(Error(ErrorCode::InternalError, error.what()), reply);
  }

  void abort_transaction() {
    if (checkout_.get() == nullptr) return operation_.instance.sessions.kill(*operation_.session_id);
    checkout_.get()->abort_transaction();
  }

  bool has_committed() const { return txn::Engine::commits_by_this_thread() != commits_before_; }

  bool is_commit() const { return operation_.name == "commitTransaction"; }

  Error out_of_memory() const {
    // An earlier attempt at a commit may have succeeded, unless this one found the transaction open.
    if (has_committed() || (is_commit() && !found_open_)) {
      return {ErrorCode::CommitOutcomeUnknown,
              "memory ran out, and the write may have been applied, in whole or in part"};
    }
    return {ErrorCode::ExceededMemoryLimit, "memory ran out, and the command has changed nothing"};
  }

  void admit() {
    operation_.read_command(request_.command);
    const Command& command = find_command_(operation_.name);
    Arguments& arguments = operation_.arguments;
    operation_.database = arguments.required("$db", &Arguments::string);
    check_database_name(operation_.database);
    if (command.has(Command::AdminOnly) && operation_.database != "admin") {
      fail(ErrorCode::Unauthorized, "{} runs only on the admin database", command.name);
    }
    operation_.authorize(command);
    for (const Request::Sequence& sequence : request_.sequences) {
      if (command.has(Command::Retryable) && is_batch_field(sequence.name)) continue;
      fail(ErrorCode::IDLUnknownField, "{} takes no document sequence '{}'", command.name, sequence.name);
    }
    fields_ = read_session_fields(operation_);
    read_common_options(operation_, command, fields_);
    operation_.instance.shutdown.check();
    command_ = &command;
    list_request();
    operation_.trace.lists_plans = operation_.instance.profiler.may_be_on();
    if (may_commit()) operation_.instance.engine.write_gate().pass(operation_.interrupt);
    if (fields_.number) join_session(*fields_.number);
  }

  void list_request() {
    Activity::RequestInfo info{.command = request_.command,
                               .database = operation_.database,
                               .owner = operation_.rights.owner(),
                               .session = operation_.session_id,
                               .transaction_number = fields_.in_transaction ? fields_.number : std::nullopt,
                               .interrupt = &operation_.interrupt};
    if (const Peer* peer = request_.peer) {
      info.client = peer->route.client;
      info.application = peer->application;
      info.connection_id = peer->route.connection_id;
    }
    operation_.activity.list(info);
  }

  // A command that may either read or write passes the write gate itself.
  bool may_commit() const {
    return fields_.in_transaction ? is_commit() : command_->has(Command::Writes) && !command_->has(Command::Reads);
  }

  bool is_batch_field(std::string_view field) const {
    const std::string_view name = operation_.name;
    return (name == "insert" && field == "documents") || (name == "update" && field == "updates") ||
           (name == "delete" && field == "deletes") || (name == "bulkWrite" && (field == "ops" || field == "nsInfo"));
  }

  void join_session(std::int64_t number) {
    Instance& instance = operation_.instance;
    checkout_ =
        instance.sessions.check_out(*operation_.session_id, operation_.interrupt, instance.parameters.max_sessions);
    txn::Session& session = *checkout_.get();
    if (!fields_.in_transaction) {
      session.begin_retryable_write(number);
    } else if (fields_.starts_transaction) {
      begin_transaction(session, number);
    } else {
      session.continue_transaction(number, is_commit());
    }
    found_open_ = session.transaction() != nullptr;
    if (found_open_) session.transaction()->set_caller(request_.caller);
    operation_.session = &session;
    operation_.in_transaction = fields_.in_transaction;
  }

  void begin_transaction(txn::Session& session, std::int64_t number) const {
    const Parameters& parameters = operation_.instance.parameters;
    const Level level = operation_.read_concern.level;
    const bool is_serializable =
        level == Level::Serializable || (level != Level::Snapshot && parameters.serializable_by_default != 0);
    session.begin_transaction(number,
                              {.id = static_cast<std::uint64_t>(operation_.activity.id),
                               .is_serializable = is_serializable,
                               .queue_timeout_ms = parameters.conflict_wait_ms},
                              level == Level::Majority || level == Level::Snapshot);
  }

  void execute(bson::Builder& reply) {
    bool is_retry = false;
    if (!operation_.in_transaction) {
      command_->run(operation_, reply);
    } else if (fields_.starts_transaction) {
      run_first_statement(reply);
    } else {
      const txn::Session& session = *operation_.session;
      is_retry = is_commit() && session.transaction() && session.is_retrying();
      try_statement(reply);
    }
    operation_.arguments.finish();
    if (operation_.failure) {
      if (operation_.in_transaction) operation_.session->abort_transaction();
    } else if (is_retry || operation_.activity.contention_stats.counts.conflicts > 0) {
      operation_.instance.contention.add({}, {.retries_succeeded = 1});
    }
  }

  // The client has seen nothing of the transaction yet, so after a conflict the statement can run again unnoticed.
  void run_first_statement(bson::Builder& reply) {
    operation_.session->await_turn(operation_.interrupt);
    const Arguments unread = operation_.arguments;
    while (!try_statement(reply)) {
      operation_.arguments = unread;
      reply.reset();
    }
    operation_.session->transaction()->end_first_statement();
  }

  // False if it met a conflict, and the transaction has started afresh.
  bool try_statement(bson::Builder& reply) try {
    command_->run(operation_, reply);
    return true;
  } catch (txn::Conflict& conflict) {
    txn::Session& session = *operation_.session;
    identify(conflict, operation_.instance.catalog);
    operation_.activity.on_conflict(conflict.subject);
    if (fields_.starts_transaction && session.transaction()->try_restart_after(conflict, operation_.interrupt)) {
      return false;
    }
    session.note_loss(conflict);
    operation_.activity.on_abort(conflict);
    throw explain_conflict(conflict, own_part_in(conflict));
  }

  // Running again cannot help if the caller's own thread is what the transaction lost to.
  std::string_view own_part_in(const txn::Conflict& conflict) const {
    if (request_.caller == Caller::None) return {};
    txn::Engine& engine = operation_.instance.engine;
    if (engine.keys().demand_for(conflict.key).caller == request_.caller) return "transaction";
    return request_.peer == nullptr && engine.was_changed_by_this_thread(conflict.key) ? "commit" : "";
  }

  void report(const Error& error, bson::Builder& reply) {
    // A command that was malformed has not touched the transaction.
    const bool has_run = operation_.arguments.is_finished() || fields_.starts_transaction;
    if (operation_.in_transaction && has_run && checkout_.get() != nullptr) operation_.session->abort_transaction();
    operation_.failure = error.code();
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
        if (!fields_.number) return operation_.name == "getMore" ? "ResumableChangeStreamError" : "";
        return fields_.in_transaction && !ends_transaction() ? "TransientTransactionError" : "RetryableWriteError";
      case ErrorCode::WriteConflict:
      case ErrorCode::LockTimeout:
      case ErrorCode::NoSuchTransaction:
      case ErrorCode::TransactionExceededLifetimeLimitSeconds:
        return fields_.in_transaction ? "TransientTransactionError" : "";
      case ErrorCode::CommitOutcomeUnknown:
        return is_commit() ? "UnknownTransactionCommitResult" : "";
      case ErrorCode::ChangeStreamFatalError:
      case ErrorCode::ChangeStreamHistoryLost:
        return "NonResumableChangeStreamError";
      default:
        return {};
    }
  }

  bool ends_transaction() const { return is_commit() || operation_.name == "abortTransaction"; }

  // Even a reply that changed nothing, such as a duplicate key error or a replay, may rest on another's commit. So a
  // write waits for all that has been committed so far. Statements in a transaction and aborts promise nothing.
  void wait_until_durable(bson::Builder& reply) {
    txn::Engine& engine = operation_.instance.engine;
    const txn::Timestamp time = engine.snapshots().latest_time();
    const bool promises = fields_.in_transaction ? command_ != nullptr && is_commit()
                                                 : command_ != nullptr && command_->has(Command::Writes);
    std::optional<Error>& failure = operation_.write_concern.unsatisfiable;
    // With a broken log, a commit has not even reached the operating system.
    const bool waits = operation_.write_concern.is_durable || engine.store().is_log_broken();
    try {
      if (promises && waits && !operation_.only_reads) engine.sync().wait_for(time);
    } catch (const Error& error) {
      failure.emplace(error.code(), fmt::format("it is unknown whether recent commits will last: {}", error.what()));
      if (fields_.in_transaction && !operation_.failure) {
        reply.open_array("errorLabels").push("UnknownTransactionCommitResult").close();
      }
    }
    if (failure && command_ != nullptr) {
      add_error_fields(*failure, reply.open_document("writeConcernError"));
      reply.close();
    }
    add_cluster_time({time}, reply);
  }

  const Request& request_;
  CommandFinder& find_command_;
  const std::uint64_t commits_before_ = txn::Engine::commits_by_this_thread();
  Operation operation_;
  SessionFields fields_;
  const Command* command_ = nullptr;  // Set once the request has been admitted.
  txn::SessionTable::Checkout checkout_;
  bool found_open_ = false;  // Whether the session had an open transaction for this request.
};

}  // namespace

void dispatch(Instance& instance, const Request& request, CommandFinder& find_command, bson::Builder& reply) {
  reply.reset();
  Dispatch(instance, request, find_command).run(reply);
  instance.engine.store().wakefulness().note_activity();
}

}  // namespace sheaf::query
