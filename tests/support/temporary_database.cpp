#include "tests/support/temporary_database.h"

#include <fmt/format.h>

#include <filesystem>

#include "engine/storage/erased_prefixes.h"
#include "query/commands/commands.h"
#include "query/lang/common/path.h"
#include "query/service/auth/peer.h"
#include "query/service/instance.h"
#include "query/service/request.h"
#include "txn/key_space.h"

namespace sheaf::test {
namespace {

void throw_if_error(bson::ValueView report) {
  if (!report.is_document() || !report.as_document().contains("code")) return;
  const bson::DocumentView fields = report.as_document();
  throw Error(ErrorCode{fields["code"].as_int32()}, std::string(fields["errmsg"].as_string()));
}

}  // namespace

TemporaryDatabase::TemporaryDatabase() : TemporaryDatabase(txn::EngineOptions()) {}

TemporaryDatabase::TemporaryDatabase(const txn::EngineOptions& options, const std::string& parent)
    : directory_(parent), options_(std::make_unique<txn::EngineOptions>(options)) {
  reopen();
}

TemporaryDatabase::~TemporaryDatabase() = default;

void TemporaryDatabase::close() { instance_.reset(); }

void TemporaryDatabase::reopen() {
  close();
  const auto note = [this](std::string_view report) {
    const std::lock_guard lock(reports_mutex_);
    reports_.append(report).push_back('\n');
  };
  instance_ = std::make_unique<query::Instance>(directory_.path(),
                                                query::InstanceOptions{.engine = *options_, .report_failure = note});
}

void TemporaryDatabase::reopen_to_read() {
  close();
  query::InstanceOptions options{.engine = *options_};
  options.engine.medium = storage::Medium::ReadOnlyDisk;
  instance_ = std::make_unique<query::Instance>(directory_.path(), options);
}

std::int64_t TemporaryDatabase::size_on_disk() const {
  std::int64_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(path())) {
    std::error_code gone;
    if (const std::uintmax_t size = file.file_size(gone); !gone) bytes += static_cast<std::int64_t>(size);
  }
  return bytes;
}

int TemporaryDatabase::count_keys(txn::KeySpace space) {
  int count = 0;
  storage::for_each_live_key(
      instance_->engine.snapshots().latest()->stored,
      [&](std::string_view key, std::string_view /*value*/) { count += txn::space_of(key) == space ? 1 : 0; });
  return count;
}

std::string TemporaryDatabase::reports() {
  const std::lock_guard lock(reports_mutex_);
  return reports_;
}

bson::Document TemporaryDatabase::reply_to(bson::DocumentView command) {
  bson::Builder complete;
  complete.add_fields(command);
  if (!command.contains("$db")) complete.add("$db", "test");
  bson::Builder reply;
  if (peer != nullptr) peer->refresh(instance_->engine);
  query::run_command(*instance_, {.command = complete.finish_view(), .peer = peer}, reply);
  return reply.finish();
}

bson::Document TemporaryDatabase::run(bson::DocumentView command) {
  bson::Document reply = reply_to(command);
  throw_if_error(reply.as_value());
  throw_if_error(at(reply, "writeErrors.0"));
  return reply;
}

ErrorCode TemporaryDatabase::error_from(std::string_view command) {
  return error_of([&] { run(command); });
}

bson::Value TemporaryDatabase::results(std::string_view command) {
  const bson::Document first = document(command);
  bson::Builder all(bson::Type::Array);
  for (bson::Document reply = run(first);;) {
    const bson::DocumentView cursor = reply["cursor"].as_document();
    all.add_fields(cursor.front().value.as_document());
    if (cursor["id"].as_int64() == 0) return all.finish_value();
    const std::string_view name = cursor["ns"].as_string();
    bson::Builder more;
    more.add("getMore", cursor["id"]).add("collection", name.substr(name.find('.') + 1));
    for (const char* field : {"$db", "lsid", "txnNumber", "autocommit"}) more.add(field, first[field]);
    reply = run(more.finish_view());
  }
}

void TemporaryDatabase::insert(std::string_view one_document) {
  run(fmt::format("{{insert: 'c', documents: [{}]}}", one_document));
}

void TemporaryDatabase::update(std::string_view filter, std::string_view change) {
  run(fmt::format("{{update: 'c', updates: [{{q: {}, u: {}}}]}}", filter, change));
}

void TemporaryDatabase::create_index(std::string_view key, std::string_view more_options) {
  run(fmt::format("{{createIndexes: 'c', indexes: [{{key: {}, name: \"{}\"{}{}}}]}}", key, key,
                  more_options.empty() ? "" : ", ", more_options));
}

bson::Value TemporaryDatabase::find(std::string_view filter) {
  return results(fmt::format("{{find: 'c', filter: {}}}", filter));
}

void TemporaryDatabase::fill(int count, const std::function<void(int, bson::Builder&)>& add_fields,
                             std::string_view collection) {
  constexpr int batch_size = 10'000;
  for (int first = 0; first < count; first += batch_size) {
    bson::Builder command;
    command.add("insert", collection).open_array("documents");
    for (int id = first; id < std::min(count, first + batch_size); ++id) {
      add_fields(id, command.open_document().add("_id", id));
      command.close();
    }
    run(command.close().finish_view());
  }
}

std::string TemporaryDatabase::retryable(char session, int number) {
  return fmt::format(
      "lsid: {{id: {{$binary: {{base64: '{}AAAAAAAAAAAAAAAAAAAAA==', subType: '04'}}}}}}, txnNumber: {}L", session,
      number);
}

std::string TemporaryDatabase::continuing(char session, int number) {
  return retryable(session, number) + ", autocommit: false";
}

std::string TemporaryDatabase::starting(char session, int number) {
  return continuing(session, number) + ", startTransaction: true";
}

void TemporaryDatabase::commit(char session, int number) {
  run("{commitTransaction: 1, $db: 'admin', " + continuing(session, number) + "}");
}

bson::Value at(bson::DocumentView document, std::string_view path) {
  const query::PathView parts(path);
  const bson::ValueView value = document[parts.head()];
  if (parts.is_last()) return bson::Value::copy_of(value);
  return value.is_container() ? at(value.as_document(), parts.tail().text()) : bson::Value();
}

}  // namespace sheaf::test
