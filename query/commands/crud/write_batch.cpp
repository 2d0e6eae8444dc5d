#include "query/commands/crud/write_batch.h"

#include <algorithm>

#include "engine/base/fail.h"

namespace sheaf::query {

WriteContext read_write_options(Operation& operation) {
  operation.arguments.refuse_null({"bypassEmptyTsReplacement"});
  WriteContext context = operation.writer();
  context.let = operation.arguments.document_or_empty("let");
  context.bypass_validation = operation.arguments.truth("bypassDocumentValidation").value_or(false);
  context.keep_empty_timestamps = operation.arguments.flag("bypassEmptyTsReplacement");
  return context;
}

void authorize_write(Operation& operation, const WriteContext& context, const Namespace& name,
                     const Statement* statement) {
  Rights& rights = operation.rights;
  if (statement != nullptr) rights.require(statement->is_delete() ? Action::Remove : Action::Update, name);
  if (statement == nullptr || statement->upsert) rights.require(Action::Insert, name);
  if (context.bypass_validation) rights.require(Action::BypassDocumentValidation, name);
  if (name.collection().starts_with("system.") && !name.series_of_buckets()) name.check_writable();
}

std::vector<bson::DocumentView> read_batch(Operation& operation, std::string_view field) {
  std::vector<bson::DocumentView> batch = operation.documents(field);
  if (batch.empty() || batch.size() > max_write_batch) {
    fail(ErrorCode::InvalidLength, "a batch has 1 to {} writes, not {}", max_write_batch, batch.size());
  }
  operation.activity.statements = batch.size();
  return batch;
}

void read_search_options(Arguments& fields, Statement& statement) {
  statement.hint = fields.any("hint");
  check_hint(statement.hint);
  statement.collation = fields.document_or_empty("collation");
}

void read_update_options(Arguments& fields, bson::ValueView update, std::string_view constants_field,
                         Statement& statement) {
  if (!update.is_container()) fail(ErrorCode::FailedToParse, "an update is a document or a pipeline");
  statement.update = update;
  statement.array_filters = fields.array("arrayFilters").value_or(bson::ArrayView());
  if (const auto constants = constants_field.empty() ? std::nullopt : fields.document(constants_field)) {
    if (constants->empty() && !update.is_array())
      fail(ErrorCode::UpdateConstantsWithoutPipeline, "only a pipeline takes constants");
    statement.constants = *constants;
  }
  const auto is_document = [](bson::ValueView element) { return element.is_document(); };
  if (!std::all_of(statement.array_filters.begin(), statement.array_filters.end(), is_document) ||
      (update.is_array() && !std::all_of(update.as_array().begin(), update.as_array().end(), is_document))) {
    fail(ErrorCode::TypeMismatch, "arrayFilters and pipelines hold documents");
  }
}

bool BatchRunner::is_write_error(const Error& error) {
  switch (error.code()) {
    case ErrorCode::MaxTimeMSExpired:
    case ErrorCode::Interrupted:
    case ErrorCode::InterruptedAtShutdown:
    case ErrorCode::TransactionExceededLifetimeLimitSeconds:
    case ErrorCode::WriteConflict:
    case ErrorCode::LockTimeout:
      return false;
    default:
      return true;
  }
}

Error BatchRunner::shortened(const Error& error) {
  constexpr std::size_t max_error_bytes = std::size_t{4} << 20;
  error_bytes_ += std::string_view(error.what()).size() + error.details_bson().size();
  return error_bytes_ <= max_error_bytes ? error : Error(error.code(), "");
}

}  // namespace sheaf::query
