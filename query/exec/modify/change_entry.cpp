#include "query/exec/modify/change_entry.h"

#include "engine/base/clock.h"
#include "engine/bson/builder.h"
#include "txn/transaction.h"

namespace sheaf::query {

using Kind = ChangeEntry::Kind;

namespace {

void log_definition(txn::Transaction& transaction, const Collection& collection, ChangeEntry entry) {
  if (collection.options.series) return;
  if (entry.kind >= Kind::Create) transaction.require_format(storage::Format::Administration);
  const bson::Value uuid = collection.is_view() ? bson::Value() : bson::uuid_value(collection.uuid);
  entry.uuid = uuid;
  entry.database = collection.name.database();
  entry.collection = collection.name.collection();
  transaction.log_change(entry.encode(transaction));
}

}  // namespace

// Each field is named by one letter, and those that do not apply are left out.
SharedBytes ChangeEntry::encode(const txn::Transaction& transaction) const {
  bson::Builder out;
  out.add("k", static_cast<std::int32_t>(kind)).add("d", database).add("c", collection);
  out.add("w", bson::Value(bson::Date{wall_ms()})).add("n", static_cast<std::int64_t>(collection_id));
  out.add("x", uuid).add("i", id).add("u", description).add("b", before).add("a", after);
  if (!new_name.empty()) out.add("r", new_name);
  if (transaction.is_multi_statement()) {
    out.add("s", bson::uuid_value(transaction.settings().session.uuid)).add("t", transaction.settings().number);
  }
  return out.finish().shared_bytes();
}

ChangeEntry ChangeEntry::decode(bson::DocumentView stored) {
  ChangeEntry entry{.kind = static_cast<Kind>(stored.front().value.as_int32())};
  for (const auto [name, value] : stored) {
    if (name == "d") entry.database = value.as_string();
    if (name == "c") entry.collection = value.as_string();
    if (name == "w") entry.wall_time = value.as_date();
    if (name == "n") entry.collection_id = value.as_int64();
    if (name == "x") entry.uuid = value;
    if (name == "i") entry.id = value;
    if (name == "u") entry.description = value;
    if (name == "b") entry.before = value;
    if (name == "a") entry.after = value;
    if (name == "r") entry.new_name = value.as_string();
    if (name == "s") entry.session = value;
    if (name == "t") entry.transaction_number = value;
  }
  return entry;
}

bool can_be_watched(std::string_view database, std::string_view collection) {
  return database != "admin" && database != "config" && database != "local" && !collection.starts_with("system.");
}

bool logs_changes(const txn::Transaction& transaction, const Namespace& name) {
  return transaction.engine().change_log().is_on() && can_be_watched(name.database(), name.collection());
}

void log_creation(txn::Transaction& transaction, const Collection& collection) {
  if (!logs_changes(transaction, collection.name)) return;
  bson::Builder description;
  description.add_fields(collection.options.to_bson());
  if (!collection.is_view() && !collection.options.clustered_index)
    description.add("idIndex", collection.indexes[0].spec().to_bson());
  log_definition(transaction, collection, {.kind = Kind::Create, .description = description.finish_view().as_value()});
}

void log_indexes(txn::Transaction& transaction, Kind kind, const Collection& collection,
                 std::span<const Index> indexes) {
  if (!logs_changes(transaction, collection.name) || indexes.empty()) return;
  bson::Builder description;
  description.open_array("indexes");
  for (const Index& index : indexes) description.push(index.spec().to_bson());
  log_definition(transaction, collection, {.kind = kind, .description = description.close().finish_view().as_value()});
}

void log_modification(txn::Transaction& transaction, const Collection& before, bson::DocumentView description,
                      bson::DocumentView index_before) {
  if (!logs_changes(transaction, before.name)) return;
  bson::Builder state;
  state.open_document("collectionOptions")
      .add("uuid", bson::uuid_value(before.uuid))
      .add_fields(before.options.to_bson())
      .close();
  if (!index_before.empty()) state.add("indexOptions", index_before);
  log_definition(transaction, before,
                 {.kind = Kind::Modify,
                  .description = description.as_value(),
                  .before = before.is_view() ? bson::ValueView() : state.finish_view().as_value()});
}

void log_drop(txn::Transaction& transaction, const Collection& collection) {
  if (logs_changes(transaction, collection.name))
    log_definition(transaction, collection, {.kind = collection.is_view() ? Kind::DropView : Kind::Drop});
}

void log_rename(txn::Transaction& transaction, const Collection& collection, const Namespace& to,
                const Collection* replaced) {
  if (!logs_changes(transaction, collection.name) && !logs_changes(transaction, to)) return;
  bson::Builder description;
  description.open_document("to").add("db", to.database()).add("coll", to.collection()).close();
  if (replaced != nullptr) description.add("dropTarget", bson::uuid_value(replaced->uuid));
  log_definition(
      transaction, collection,
      {.kind = Kind::Rename, .description = description.finish_view().as_value(), .new_name = to.full_name()});
}

void log_database_drop(txn::Transaction& transaction, std::string_view database) {
  if (!transaction.engine().change_log().is_on() || !can_be_watched(database)) return;
  transaction.log_change(ChangeEntry{.kind = Kind::DropDatabase, .database = database}.encode(transaction));
}

}  // namespace sheaf::query
