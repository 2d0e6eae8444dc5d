#include "query/exec/modify/change_entry.h"

#include "engine/base/clock.h"
#include "engine/bson/builder.h"
#include "txn/transaction.h"

namespace sheaf::query {

using Kind = ChangeEntry::Kind;

// Each field is named by one letter, and those that do not apply are left out.
SharedBytes ChangeEntry::encode(const txn::Transaction& transaction) const {
  bson::Builder out;
  out.add("k", static_cast<std::int32_t>(kind)).add("d", database).add("c", collection);
  out.add("w", bson::Value(bson::Date{wall_ms()})).add("n", static_cast<std::int64_t>(collection_id));
  out.add("i", id).add("u", description).add("b", before).add("a", after);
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

void log_drop(txn::Transaction& transaction, const Namespace& name) {
  if (!logs_changes(transaction, name)) return;
  const ChangeEntry entry{.kind = Kind::Drop, .database = name.database(), .collection = name.collection()};
  transaction.log_change(entry.encode(transaction));
}

void log_rename(txn::Transaction& transaction, const Namespace& from, const Namespace& to) {
  if (!logs_changes(transaction, from) && !logs_changes(transaction, to)) return;
  const ChangeEntry entry{
      .kind = Kind::Rename, .database = from.database(), .collection = from.collection(), .new_name = to.full_name()};
  transaction.log_change(entry.encode(transaction));
}

void log_database_drop(txn::Transaction& transaction, std::string_view database) {
  if (!transaction.engine().change_log().is_on() || !can_be_watched(database)) return;
  transaction.log_change(ChangeEntry{.kind = Kind::DropDatabase, .database = database}.encode(transaction));
}

}  // namespace sheaf::query
