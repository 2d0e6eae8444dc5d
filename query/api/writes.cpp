#include "engine/base/fail.h"
#include "query/api/call.h"
#include "query/service/request.h"

namespace sheaf {

using detail::Access;
using detail::CommandCall;
using detail::Target;

namespace {

struct WriteCommandNames {
  std::string_view name;
  std::string_view batch_field;
};

constexpr WriteCommandNames insert_command{"insert", "documents"};
constexpr WriteCommandNames update_command{"update", "updates"};
constexpr WriteCommandNames delete_command{"delete", "deletes"};

// One write of any kind. It refers to the caller's arguments.
struct WriteRequest {
  const WriteCommandNames* command;
  bson::DocumentView subject;  // The document to insert, or else the filter.
  bson::ValueView update;
  bool multi = false;
  const UpdateOptions* update_options = nullptr;
  const DeleteOptions* delete_options = nullptr;
};

WriteRequest inserting(const Document& document) {
  const bson::DocumentView view = Access::view(document);
  const std::size_t size = view.bytes().size();
  if (size > bson::max_document_size) {
    fail(ErrorCode::BSONObjectTooLarge, "a document has {} bytes, and may have {}", size, bson::max_document_size);
  }
  return {.command = &insert_command, .subject = view};
}

WriteRequest updating(const Document& filter, bson::ValueView update, bool multi, const UpdateOptions& options) {
  return {&update_command, Access::view(filter), update, multi, &options};
}

WriteRequest deleting(const Document& filter, bool multi, const DeleteOptions& options) {
  return {.command = &delete_command, .subject = Access::view(filter), .multi = multi, .delete_options = &options};
}

struct ToStatement {
  WriteRequest operator()(const InsertOne& write) const { return inserting(write.document); }
  WriteRequest operator()(const DeleteOne& write) const { return deleting(write.filter, false, write.options); }
  WriteRequest operator()(const DeleteMany& write) const { return deleting(write.filter, true, write.options); }
  WriteRequest operator()(const UpdateOne& write) const {
    return updating(write.filter, detail::as_change(write.change), false, write.options);
  }
  WriteRequest operator()(const UpdateMany& write) const {
    return updating(write.filter, detail::as_change(write.change), true, write.options);
  }
  WriteRequest operator()(const ReplaceOne& write) const {
    return updating(write.filter, detail::as_replacement(write.replacement), false, write.options);
  }
};

// An upper bound on the bytes that a write adds to its command, its number in the batch included.
std::size_t size_of(const WriteRequest& statement) {
  constexpr std::size_t framing = 80;
  const auto search_size = [](const auto& options) {
    return Access::view(options.hint).bytes().size() + options.collation.bson().size();
  };
  std::size_t size = framing + statement.subject.bytes().size() + statement.update.bytes().size();
  if (const UpdateOptions* options = statement.update_options) {
    size += search_size(*options) + Access::view(options->array_filters).bytes().size();
  }
  return statement.delete_options != nullptr ? size + search_size(*statement.delete_options) : size;
}

// Adds a write to the open batch. Returns an insert's `_id`.
Value add(const WriteRequest& statement, CommandCall& call) {
  bson::Builder& body = call.body().open_document();
  Value id = Value::missing();
  if (const UpdateOptions* options = statement.update_options) {
    body.add("q", statement.subject).add("u", statement.update);
    call.option("multi", statement.multi).option("upsert", options->upsert);
    call.option("arrayFilters", options->array_filters);
    call.option("hint", options->hint).option("collation", options->collation);
  } else if (const DeleteOptions* options = statement.delete_options) {
    body.add("q", statement.subject).add("limit", statement.multi ? 0 : 1);
    call.option("hint", options->hint).option("collation", options->collation);
  } else {
    id = Access::copy_of(statement.subject["_id"]);
    if (id.is_missing()) {
      id = ObjectId::generate();
      body.add("_id", Access::view(id));
    }
    const std::string_view bytes = statement.subject.bytes();
    body.add_encoded(bytes.substr(sizeof(std::int32_t), bytes.size() - sizeof(std::int32_t) - 1), 0);
  }
  body.close();
  return id;
}

CommandCall open_batch(const Target& target, const WriteCommandNames& command) {
  CommandCall call(target, detail::BackendCommand::Kind::Write, command.name);
  call.body().open_array(command.batch_field);
  return call;
}

struct WriteReply {
  Document reply;
  Value inserted_id;
};

WriteReply write_one(const Target& target, Scope scope, const WriteRequest& statement) {
  CommandCall call = open_batch(target, *statement.command);
  const Value id = add(statement, call);
  call.body().close();
  return {call.write(scope), id};
}

UpdateResult update(const Target& target, Scope scope, const WriteRequest& statement) {
  const Document reply = write_one(target, scope, statement).reply;
  const Value upserted_id = reply["upserted"][0]["_id"];
  return {.matched = upserted_id.is_missing() ? reply["n"].as_int64() : 0,
          .modified = reply["nModified"].as_int64(),
          .upserted_id = upserted_id};
}

Array listed(const Document& reply, std::string_view name) {
  return reply.contains(name) ? reply[name].as_array() : Array();
}

// Sends writes in their order, each run of one kind in as few commands as it fits in, and keeps account of them.
class Bulk {
 public:
  Bulk(const Target& target, Scope scope, std::vector<WriteRequest> statements, const BulkOptions& options)
      : target_(target), scope_(scope), statements_(std::move(statements)), ordered_(options.ordered) {
    report_.statuses.assign(statements_.size(), WriteStatus::NotWritten);
    report_.result.ids.assign(statements_.size(), Value::missing());
  }

  BulkResult run() && {
    for (std::size_t first = 0; first < statements_.size() && !stopped_;) first = run_batch(first);
    if (!error_) return std::move(report_.result);
    if (in_transaction_) forget_undone();
    for (std::size_t position = 0; position < statements_.size(); ++position) {
      if (report_.statuses[position] != WriteStatus::Written) report_.result.ids[position] = Value::missing();
    }
    throw BulkError(*error_, std::move(report_));
  }

 private:
  // Sends the batch that starts at `first`, and returns the position after it.
  std::size_t run_batch(std::size_t first) {
    const WriteCommandNames* command = statements_[first].command;
    CommandCall call = open_batch(target_, *command);
    std::size_t end = first;
    const auto next_fits = [&] {
      return end < statements_.size() && statements_[end].command == command && end - first < query::max_write_batch &&
             call.body().size() + size_of(statements_[end]) <= bson::max_document_size;
    };
    for (; end == first || next_fits(); ++end) report_.result.ids[end] = add(statements_[end], call);
    call.body().close().add("ordered", ordered_);

    try {
      const Document reply = call.run(scope_);
      if (const Value unmet = reply["writeConcernError"]; !unmet.is_missing()) {
        throw detail::error_in(Access::view(unmet.as_document()), reply);
      }
      count(*command, reply, first);
      note_failures(reply, first, end);
    } catch (const Error& error) {
      mark(first, end, WriteStatus::Unknown);
      if (!error_) error_ = error;
      stopped_ = true;
    }
    in_transaction_ = call.ran_in_transaction();
    stopped_ = stopped_ || (error_ && (ordered_ || in_transaction_));
    return end;
  }

  void count(const WriteCommandNames& command, const Document& reply, std::size_t first) {
    BulkResult& result = report_.result;
    const std::int64_t affected = reply["n"].as_int64();
    if (&command == &insert_command) result.inserted += affected;
    if (&command == &delete_command) result.deleted += affected;
    if (&command != &update_command) return;
    result.matched += affected;
    result.modified += reply["nModified"].as_int64();
    for (const Value upsert : listed(reply, "upserted")) {
      result.ids.at(first + upsert["index"].as_int64()) = upsert["_id"];
      ++result.upserted;
      --result.matched;
    }
  }

  void note_failures(const Document& reply, std::size_t first, std::size_t end) {
    mark(first, end, WriteStatus::Written);
    for (const Value failure : listed(reply, "writeErrors")) {
      const std::size_t position = first + failure["index"].as_int64();
      report_.statuses.at(position) = WriteStatus::Failed;
      report_.failures.push_back({position, detail::error_in(Access::view(failure.as_document()), reply)});
      if (!error_) error_ = report_.failures.back().error;
      if (ordered_) mark(position + 1, end, WriteStatus::NotWritten);
    }
  }

  void mark(std::size_t first, std::size_t end, WriteStatus status) {
    for (std::size_t position = first; position < end; ++position) report_.statuses[position] = status;
  }

  void forget_undone() {
    report_.result = {.ids = std::move(report_.result.ids)};
    for (WriteStatus& status : report_.statuses) {
      if (status != WriteStatus::Failed) status = WriteStatus::NotWritten;
    }
  }

  const Target& target_;
  const Scope scope_;
  const std::vector<WriteRequest> statements_;
  const bool ordered_;
  BulkError::Report report_;
  std::optional<Error> error_;  // The first error that occurred.
  bool in_transaction_ = false;
  bool stopped_ = false;
};

// All writes are checked before any is sent.
template <class Item, class Convert>
std::vector<WriteRequest> statements_for(const std::vector<Item>& items, Convert convert) {
  std::vector<WriteRequest> statements;
  statements.reserve(items.size());
  try {
    for (const Item& item : items) statements.push_back(convert(item));
  } catch (const Error& error) {
    fail(error.code(), "nothing was written, because of the write at position {}: {}", statements.size(), error.what());
  }
  return statements;
}

}  // namespace

Value Collection::insert_one(Scope scope, const Document& document) const {
  return write_one(*target_, scope, inserting(document)).inserted_id;
}

BulkResult Collection::insert_many(Scope scope, const std::vector<Document>& documents,
                                   const BulkOptions& options) const {
  return Bulk(*target_, scope, statements_for(documents, inserting), options).run();
}

BulkResult Collection::bulk_write(Scope scope, const std::vector<Write>& writes, const BulkOptions& options) const {
  const auto convert = [](const Write& write) { return std::visit(ToStatement(), write); };
  return Bulk(*target_, scope, statements_for(writes, convert), options).run();
}

UpdateResult Collection::update_one(Scope scope, const Document& filter, const Value& change,
                                    const UpdateOptions& options) const {
  return update(*target_, scope, updating(filter, detail::as_change(change), false, options));
}

UpdateResult Collection::update_many(Scope scope, const Document& filter, const Value& change,
                                     const UpdateOptions& options) const {
  return update(*target_, scope, updating(filter, detail::as_change(change), true, options));
}

UpdateResult Collection::replace_one(Scope scope, const Document& filter, const Document& replacement,
                                     const UpdateOptions& options) const {
  return update(*target_, scope, updating(filter, detail::as_replacement(replacement), false, options));
}

std::int64_t Collection::delete_one(Scope scope, const Document& filter, const DeleteOptions& options) const {
  return write_one(*target_, scope, deleting(filter, false, options)).reply["n"].as_int64();
}

std::int64_t Collection::delete_many(Scope scope, const Document& filter, const DeleteOptions& options) const {
  return write_one(*target_, scope, deleting(filter, true, options)).reply["n"].as_int64();
}

}  // namespace sheaf
