#include <algorithm>
#include <filesystem>

#include "engine/base/fail.h"
#include "query/api/call.h"

// The calls of Client, Database and Collection, each one command. Inserts, updates and deletes are in writes.cpp.
namespace sheaf {

using detail::Access;
using detail::CommandCall;
using detail::Target;
using CommandKind = detail::BackendCommand::Kind;

namespace {

template <class Entries>
std::vector<std::string> sorted_names(Entries&& entries) {
  std::vector<std::string> names;
  for (const auto& entry : entries) names.emplace_back(entry["name"].as_string());
  std::ranges::sort(names);
  return names;
}

CommandCall command_call(const Target& target, const Document& command) {
  if (command.empty()) fail(ErrorCode::FailedToParse, "a command's first field names it, and this one is empty");
  for (const std::string_view name : {"$db", "lsid", "txnNumber", "autocommit", "startTransaction"}) {
    if (command.contains(name)) fail(ErrorCode::InvalidOptions, "the library sets a command's {} itself", name);
  }
  CommandCall call(target, CommandKind::Other);
  call.body().add_fields(Access::view(command));
  return call;
}

CommandCall find_call(const Target& target, const Document& filter, const FindOptions& options) {
  CommandCall call(target, CommandKind::Read, "find");
  call.option("filter", filter).option("projection", options.projection).option("sort", options.sort);
  call.option("skip", options.skip).option("hint", options.hint).option("collation", options.collation);
  return call;
}

bool finds_whole_first_match(const FindOptions& options) {
  return options.projection.empty() && options.sort.empty() && options.skip == 0 && options.hint.is_missing() &&
         options.collation.empty();
}

// Runs findAndModify. Without `update`, it deletes the document.
std::optional<Document> find_and_modify(const Target& target, Scope scope, const Document& filter,
                                        bson::ValueView update, const FindAndModifyOptions& options) {
  CommandCall call(target, CommandKind::Write, "findAndModify");
  call.body().add("query", Access::view(filter)).add("update", update);
  call.option("remove", update.is_missing()).option("fields", options.projection).option("sort", options.sort);
  call.option("upsert", options.upsert).option("new", options.returns == Return::After);
  call.option("arrayFilters", options.array_filters).option("hint", options.hint);
  const Value found = call.option("collation", options.collation).write(scope)["value"];
  return found.is_null() ? std::nullopt : std::optional(found.as_document());
}

std::string default_index_name(const Document& keys) {
  std::string name;
  for (const auto& [path, kind] : keys) {
    name += fmt::format("{}{}_{}", name.empty() ? "" : "_", path,
                        kind.type() == Type::String ? std::string(kind.as_string()) : kind.to_json());
  }
  return name;
}

void add_unless_empty(std::string_view name, std::string_view text, bson::Builder& out) {
  if (!text.empty()) out.add(name, text);
}

bool writes_results(const Array& pipeline) {
  const Value last = pipeline[pipeline.size() - 1];
  return !last["$out"].is_missing() || !last["$merge"].is_missing();
}

}  // namespace

Database Client::operator[](std::string_view database_name) const {
  // libmongoc would cut the name short at a zero byte, and so reach another database.
  if (database_name.find('\0') != std::string_view::npos) {
    fail(ErrorCode::InvalidNamespace, "a database's name cannot hold a zero byte");
  }
  return Database(std::make_shared<const Target>(Target{.backend = backend_, .database = std::string(database_name)}));
}

std::vector<std::string> Client::list_database_names(Scope scope) const {
  const Document reply = (*this)["admin"].run_command(scope, {{"listDatabases", 1}, {"nameOnly", true}});
  return sorted_names(reply["databases"].as_array());
}

void Client::backup(const std::string& directory) const {
  if (directory.empty()) fail(ErrorCode::InvalidPath, "a backup needs a directory");
  (*this)["admin"].run_command({{"backup", std::filesystem::absolute(directory).string()}});
}

std::int64_t Client::compact() const {
  return (*this)["admin"].run_command({{"compactStore", 1}})["bytesFreed"].as_int64();
}

Session Client::start_session() const { return Session(std::make_shared<detail::SessionState>(backend_)); }

const std::string& Database::name() const { return target_->database; }
Client Database::client() const { return Access::client(target_->backend); }

Collection Database::operator[](std::string_view collection_name) const {
  return Collection(std::make_shared<const Target>(
      Target{.backend = target_->backend, .database = name(), .collection = std::string(collection_name)}));
}

Collection Database::create_collection(Scope scope, std::string_view collection_name,
                                       const CreateOptions& options) const {
  Collection collection = (*this)[collection_name];
  CommandCall call(*target_, CommandKind::Write);
  bson::Builder& body = call.body().add("create", collection_name);
  if (const auto& [time_field, meta_field, granularity] = options.time_series;
      !(time_field + meta_field + granularity).empty()) {
    body.open_document("timeseries").add("timeField", time_field);
    add_unless_empty("metaField", meta_field, body);
    add_unless_empty("granularity", granularity, body);
    body.close();
  }
  if (options.clustered) call.option("clusteredIndex", Document{{"key", {{"_id", 1}}}, {"unique", true}});
  if (options.expire_after_seconds) body.add("expireAfterSeconds", *options.expire_after_seconds);
  call.option("validator", options.validator).option("collation", options.collation).write(scope);
  return collection;
}

Document Database::run_command(Scope scope, const Document& command) const {
  return command_call(*target_, command).run(scope);
}

Cursor Database::run_cursor_command(Scope scope, const Document& command) const {
  return command_call(*target_, command).open_cursor(scope);
}

std::vector<std::string> Database::list_collection_names(Scope scope) const {
  return sorted_names(run_cursor_command(scope, {{"listCollections", 1}, {"nameOnly", true}}));
}

void Database::drop(Scope scope) const {
  CommandCall(*target_, CommandKind::Write).option("dropDatabase", std::int64_t{1}).write(scope);
}

const std::string& Collection::name() const { return target_->collection; }
Database Collection::database() const { return Access::client(target_->backend)[target_->database]; }

Collection Collection::with_time_limit(std::int32_t milliseconds) const {
  if (milliseconds < 0) fail(ErrorCode::BadValue, "a time limit cannot be negative");
  auto limited = std::make_shared<Target>(*target_);
  limited->time_limit_ms = milliseconds;
  return Collection(std::move(limited));
}

Collection Collection::with_comment(std::string_view comment) const {
  auto commented = std::make_shared<Target>(*target_);
  commented->comment = comment;
  return Collection(std::move(commented));
}

Cursor Collection::find(Scope scope, const Document& filter, const FindOptions& options) const {
  return find_call(*target_, filter, options)
      .option("limit", options.limit)
      .option("batchSize", options.batch_size)
      .open_cursor(scope, options.batch_size);
}

std::optional<Document> Collection::find_one(Scope scope, const Document& filter, const FindOptions& options) const {
  if (!Access::session(scope) && finds_whole_first_match(options)) {
    const auto found = target_->backend->try_find_by_id(target_->database, target_->collection, Access::view(filter));
    if (found) return *found ? std::optional(Access::share(*found)) : std::nullopt;
  }
  return detail::first_result(
      find_call(*target_, filter, options).option("limit", std::int64_t{1}).option("singleBatch", true).run(scope));
}

// This does not use the `count` command, which MongoDB refuses in a transaction and only estimates on a sharded
// cluster.
std::int64_t Collection::count_documents(Scope scope, const Document& filter, const CountOptions& options) const {
  std::vector<Document> stages{{{"$match", filter}}};
  if (options.skip != 0) stages.push_back({{"$skip", options.skip}});
  if (options.limit != 0) stages.push_back({{"$limit", options.limit}});
  stages.push_back({{"$count", "n"}});
  const std::optional<Document> counted =
      aggregate(scope, Array::from(stages), {.hint = options.hint, .collation = options.collation}).next();
  return counted ? (*counted)["n"].as_int64() : 0;
}

Array Collection::distinct(Scope scope, std::string_view path, const Document& filter,
                           const DistinctOptions& options) const {
  CommandCall call(*target_, CommandKind::Read, "distinct");
  call.body().add("key", path);
  return call.option("query", filter).option("collation", options.collation).run(scope)["values"].as_array();
}

Cursor Collection::aggregate(Scope scope, const Array& pipeline, const AggregateOptions& options) const {
  CommandCall call(*target_, writes_results(pipeline) ? CommandKind::Write : CommandKind::Read, "aggregate");
  call.body().add("pipeline", Access::view(pipeline)).open_document("cursor");
  call.option("batchSize", options.batch_size).body().close();
  call.option("let", options.let).option("hint", options.hint).option("collation", options.collation);
  return call.open_cursor(scope, options.batch_size);
}

std::optional<Document> Collection::find_one_and_update(Scope scope, const Document& filter, const Value& change,
                                                        const FindAndModifyOptions& options) const {
  return find_and_modify(*target_, scope, filter, detail::as_change(change), options);
}

std::optional<Document> Collection::find_one_and_replace(Scope scope, const Document& filter,
                                                         const Document& replacement,
                                                         const FindAndModifyOptions& options) const {
  return find_and_modify(*target_, scope, filter, detail::as_replacement(replacement), options);
}

std::optional<Document> Collection::find_one_and_delete(Scope scope, const Document& filter,
                                                        const FindAndModifyOptions& options) const {
  return find_and_modify(*target_, scope, filter, {}, options);
}

std::string Collection::create_index(Scope scope, const Document& keys, const IndexOptions& options) const {
  std::string index_name = options.name.empty() ? default_index_name(keys) : options.name;
  CommandCall call(*target_, CommandKind::Write, "createIndexes");
  call.body().open_array("indexes").open_document().add("key", Access::view(keys)).add("name", index_name);
  call.option("unique", options.unique).option("sparse", options.sparse);
  call.option("partialFilterExpression", options.partial_filter).option("collation", options.collation);
  if (options.expire_after_seconds) call.body().add("expireAfterSeconds", *options.expire_after_seconds);
  call.option("weights", options.weights);
  add_unless_empty("default_language", options.default_language, call.body());
  add_unless_empty("language_override", options.language_override, call.body());
  if (options.min) call.body().add("min", *options.min);
  if (options.max) call.body().add("max", *options.max);
  call.body().close().close();
  call.write(scope);
  return index_name;
}

void Collection::drop_index(Scope scope, std::string_view index_name) const {
  if (index_name == "*") fail(ErrorCode::IndexNotFound, "no index is named '*'");  // The command would drop them all.
  CommandCall(*target_, CommandKind::Write, "dropIndexes").option("index", Value(index_name)).write(scope);
}

std::vector<Document> Collection::list_indexes(Scope scope) const try {
  return CommandCall(*target_, CommandKind::Other, "listIndexes").open_cursor(scope).to_vector();
} catch (const Error& error) {
  if (error.code() != ErrorCode::NamespaceNotFound) throw;
  return {};
}

std::int64_t Collection::compact() const {
  // MongoDB compacts a primary only if it is forced to.
  return CommandCall(*target_, CommandKind::Other, "compact")
      .option("force", true)
      .run(Scope::none())["bytesFreed"]
      .as_int64();
}

void Collection::drop(Scope scope) const try {
  CommandCall(*target_, CommandKind::Write, "drop").write(scope);
} catch (const Error& error) {
  // MongoDB before 7.0 reports a missing collection in this way.
  if (error.code() != ErrorCode::NamespaceNotFound) throw;
}

}  // namespace sheaf
